// The commonest conversions, and one of each other kind.
#include "float_blackwell.cuh"

static INLINE void exercise(Probe &p)
{
    Operands in(p);
    CONVERT("cvt", s64, s8);
    CONVERT("cvt.sat", u8, s32);
    RUN(u32, "cvt.pack.sat.s8.s32.b32 %0, %1, %2, %3;", IN(s32, 0), IN(s32, 1), IN(b32, 2));
    WITHOUT(NEAR_TIES, RUN(s32, "cvt.rni.sat.s8.f32 %0, %1;", IN(f32, 0)));
    WITHOUT(NEAR_TIES, CONVERT("cvt.rni.sat", s8, f16));
    CONVERT("cvt.rmi", s32, f32);
    CONVERT("cvt.rzi", u64, f64);
    CONVERT("cvt.rn", f32, s32);
    CONVERT("cvt.rp", f32, u64);
    CONVERT("cvt.rn", bf16, s32);

    CONVERT("cvt.rpi", f32, f32);
    CONVERT("cvt", f32, f16);
    CONVERT("cvt", f32, bf16);
    CONVERT("cvt", f64, f32);
    CONVERT("cvt.rz.ftz", f32, f64);
    CONVERT("cvt.rn", f16, f32);
    CONVERT("cvt.rm", bf16, f32);
    CONVERT_TWO("cvt.rn", f16x2);
    RUN(b32, "cvt.rn.bf16x2.f32 %0, %1, %2;", IN(f32, 0), IN(f32, 1));
    RUN(b32, "cvt.rz.relu.satfinite.f16x2.f32 %0, %1, %2;", IN(f32, 0), IN(f32, 1));
    RUN(b32, "cvt.rna.tf32.f32 %0, %1;", IN(f32, 0));

    RUN(b16, "cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;", IN(f32, 0), IN(f32, 1));
    RUN(b16, "cvt.satfinite.rn.e5m2x2.f16x2 %0, %1;", IN(f16x2, 0));
    RUN(b32, "cvt.rn.f16x2.e4m3x2 %0, %1;", "h"(CODES_e4m3));
    ENCODE("cvt.rn.satfinite", e2m1, b8, f32);
    DECODE("cvt.rn", f16x2, e2m1, b8);
    ENCODE("cvt.rp.satfinite", ue8m0, b16, f32);
}
