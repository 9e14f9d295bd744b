// Arithmetic on floats and doubles, with every qualifier.
#include "float_blackwell.cuh"

#define ON_FLOATS(run, op)          \
    ROUNDINGS(run, op, f32);        \
    ROUNDINGS(run, op ".ftz", f32); \
    WITHOUT(ZEROS | HUGE_NUMBERS, ROUNDINGS(run, op, f64))
#define ON_PAIRS(op, run) run(op)
#define SUM_OR_PRODUCT(op)         \
    ON_FLOATS(BINARY, op);         \
    BINARY(op ".rn.sat", f32);     \
    BINARY(op ".rp.ftz.sat", f32); \
    BINARY_PAIRS(op ".rn.ftz");    \
    BINARY_PAIRS(op ".rz");        \
    BINARY_PAIRS(op ".rp.ftz");    \
    BINARY_PAIRS(op ".rm")
#define EXTREME(op)                         \
    BINARY(op, f32);                        \
    BINARY(op ".ftz", f32);                 \
    BINARY_BITS(op ".NaN", f32, b32);       \
    BINARY(op ".xorsign.abs", f32);         \
    BINARY(op ".ftz.NaN.xorsign.abs", f32); \
    BINARY(op, f64);                        \
    OF_THREE(op);                           \
    OF_THREE(op ".ftz.NaN");                \
    OF_THREE_MAGNITUDES(op ".NaN")

static INLINE void exercise(Probe &p)
{
    Operands in(p);
    SUM_OR_PRODUCT("add");
    SUM_OR_PRODUCT("sub");
    SUM_OR_PRODUCT("mul");
    BINARY("add", f32);
    BINARY("sub", f64);
    BINARY("mul.sat", f32);
    BINARY_PAIRS("add");
    BINARY_PAIRS("sub.ftz");

    ON_FLOATS(TERNARY, "fma");
    TERNARY("fma.rz.sat", f32);
    ROUNDINGS(TERNARY, "mad", f32);
    WITHOUT(ZEROS | HUGE_NUMBERS, ROUNDINGS(TERNARY, "mad", f64));
    ROUNDINGS(ON_PAIRS, "fma", TERNARY_PAIRS);

    ROUNDINGS(MIXED_BINARY, "add", bf16);
    MIXED_BINARY("add.sat", f16);
    MIXED_BINARY("sub", bf16);
    ROUNDINGS(MIXED_BINARY, "sub.sat", f16);
    ROUNDINGS(MIXED_TERNARY, "fma", f16);
    MIXED_TERNARY("fma.rn.sat", bf16);

    WITHOUT(ZEROS, EXTREME("min"); EXTREME("max"));
    UNARY("abs.ftz", f32);
    UNARY("abs", f64);
    UNARY("neg", f32);
    UNARY("neg", f64);
    BINARY("copysign", f64);

    // The compiler simplifies these, and must still flush or keep a denormal.
    RUN(f32, "mul.ftz.f32 %0, %1, 0f3F800000;", IN(f32, 0));
    RUN(f32, "add.ftz.f32 %0, %1, 0f80000000;", IN(f32, 0));
    RUN(f32, "max.ftz.f32 %0, %1, 0f7FC00000;", IN(f32, 0));
    RUN(f32, "min.f32 %0, %1, 0f7F800000;", IN(f32, 0));
    RUN(f32, "div.rn.f32 %0, %1, 4.0;", IN(f32, 0));
#ifdef DENORMALS
    RUN(f32, "fma.rn.f32 %0, %1, 0f00000003, 0f00800000;", IN(f32, 2));
    RUN(f32, "mul.f32 %0, 0f00000003, 0f3F000000;", IN(f32, 2));
#endif
}
