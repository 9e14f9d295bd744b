// The commonest forms of arithmetic and comparison, and one of each other kind.
#include "float_blackwell.cuh"

static INLINE void exercise(Probe &p)
{
    Operands in(p);
    BINARY("add.rn", f32);
    BINARY("sub.rm", f32);
    BINARY("mul.ftz", f32);
    TERNARY("fma.rn", f32);
    TERNARY("mad.rn.ftz.sat", f32);
    BINARY("div.rn", f32);
    UNARY("rcp.rn.ftz", f32);
    UNARY("sqrt.rn", f32);
    UNARY("abs", f32);
    UNARY("neg.ftz", f32);
    WITHOUT(ZEROS, BINARY("max", f32));
    BINARY_BITS("min.NaN.xorsign.abs", f32, b32);
    BINARY("copysign", f32);
    BINARY("add.rp", f64);
    TERNARY("fma.rn", f64);
    TERNARY_PAIRS("fma.rn.ftz");
    OF_THREE_MAGNITUDES("max");
    MIXED_TERNARY("fma.rn", bf16);

    BINARY("sub", f16x2);
    BINARY("mul.rn", f16x2);
    TERNARY("fma.rn", f16x2);
    TERNARY_BITS("fma.rn.ftz.relu", f16, b16);
    WITHOUT(ZEROS | NANS, BINARY("max", f16x2));
    BINARY("mul.rn", bf16);
    TERNARY("fma.rn", bf16x2);
    WITHOUT(ZEROS, BINARY("min", bf16x2));

    TESTP("testp.normal", f32);
    SETP("setp.ltu.and", f32, "p|q", ", !c");
    SETP("setp.ge", f16x2, "p|q", "");
    SET("set.gtu", u32, f16x2, "");
    SET("set.ne", f32, f64, "");
    SELP(f32);
    SLCT("slct", f64, f32);

    // The compiler may join two extremes, and the result must still pass over a signalling NaN.
    WITHOUT(ZEROS, RUN(f32, "{ .reg .f32 t; max.f32 t, %1, %2; max.f32 %0, t, %3; }", IN(f32, 0),
                       IN(f32, 1), IN(f32, 2)));

    // A product with a named rounding is not fused with a sum, in one statement or in two.
    RUN(f32, "{ .reg .f32 t; mul.rn.f32 t, %1, %2; add.f32 %0, t, %3; }", IN(f32, 0), IN(f32, 1),
        IN(f32, 2));
    asm("mul.f16x2 %0, %0, %0;" : "+r"(in.f16x2[0]));
    BINARY("add.rn", f16x2);
}
