// Conversions from each float type to each integer type, and to whole numbers of its own type.
#include "float_forms.cuh"

#define TO_WIDER(from)                            \
    INTEGER_ROUNDINGS(CONVERT, "cvt", u16, from); \
    INTEGER_ROUNDINGS(CONVERT, "cvt", s16, from); \
    INTEGER_ROUNDINGS(CONVERT, "cvt", u32, from); \
    INTEGER_ROUNDINGS(CONVERT, "cvt", s32, from); \
    INTEGER_ROUNDINGS(CONVERT, "cvt", u64, from); \
    INTEGER_ROUNDINGS(CONVERT, "cvt", s64, from); \
    INTEGER_ROUNDINGS(CONVERT, "cvt", from, from)
#define TO_ALL(from)                             \
    TO_WIDER(from);                              \
    INTEGER_ROUNDINGS(CONVERT, "cvt", u8, from); \
    INTEGER_ROUNDINGS(CONVERT, "cvt", s8, from); \
    CONVERT("cvt.rzi.sat", s32, from);           \
    CONVERT("cvt.rpi.sat", from, from)
// Beside a bf16, a byte needs a register of its own size.
#define BF16_TO_BYTE(op, to) \
    RUN(to, "{ .reg .b8 t; " op "." #to ".bf16 t, %1; cvt.u16.u8 %0, t; }", IN(bf16, 0))

static INLINE void exercise(Probe &p)
{
    Operands in(p);
    TO_ALL(f16);
    TO_WIDER(bf16);
    INTEGER_ROUNDINGS(BF16_TO_BYTE, "cvt", u8);
    INTEGER_ROUNDINGS(BF16_TO_BYTE, "cvt", s8);
    TO_ALL(f32);
    TO_ALL(f64);
    INTEGER_ROUNDINGS(CONVERT, "cvt.ftz", s32, f32);
    INTEGER_ROUNDINGS(CONVERT, "cvt.ftz", f32, f32);
    CONVERT("cvt.rpi.ftz.sat", u64, f32);

    // The compiler converts these itself. All are out of range.
    RUN(s32, "cvt.rzi.s32.f32 %0, 0f7F800000;", IN(f32, 0));
    RUN(u32, "cvt.rmi.u32.f32 %0, -2.5;", IN(f32, 0));
    RUN(s8, "cvt.rni.s8.f32 %0, 300.0;", IN(f32, 0));
    RUN(s64, "cvt.rni.s64.f32 %0, 0f7FC00000;", IN(f32, 0));
}
