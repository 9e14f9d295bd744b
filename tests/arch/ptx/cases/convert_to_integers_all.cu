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

static INLINE void exercise(Probe &p)
{
    Operands in(p);
    TO_ALL(f16);
    TO_WIDER(bf16);
    TO_ALL(f32);
    TO_ALL(f64);
    INTEGER_ROUNDINGS(CONVERT, "cvt.ftz", s32, f32);
    INTEGER_ROUNDINGS(CONVERT, "cvt.ftz", f32, f32);
    CONVERT("cvt.rpi.ftz.sat", u64, f32);
}
