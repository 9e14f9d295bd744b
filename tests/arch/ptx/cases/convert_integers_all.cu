// Conversions from each integer type to every other type.
#include "float_forms.cuh"

#define TO_INTEGERS(from)      \
    CONVERT("cvt", u8, from);  \
    CONVERT("cvt", s8, from);  \
    CONVERT("cvt", u16, from); \
    CONVERT("cvt", s16, from); \
    CONVERT("cvt", u32, from); \
    CONVERT("cvt", s32, from); \
    CONVERT("cvt", u64, from); \
    CONVERT("cvt", s64, from)
#define TO_FLOATS(from)                   \
    ROUNDINGS(CONVERT, "cvt", f16, from); \
    ROUNDINGS(CONVERT, "cvt", f32, from); \
    ROUNDINGS(CONVERT, "cvt", f64, from)
// Beside a bf16, a byte needs a register of its own size.
#define BYTE_TO_BF16(op, from) \
    RUN(bf16, "{ .reg .b8 t; cvt.u8.u16 t, %1; " op ".bf16." #from " %0, t; }", IN(from, 0))
#define FROM_BYTE(from) \
    TO_INTEGERS(from);  \
    TO_FLOATS(from)
#define FROM_WIDER(from)                   \
    FROM_BYTE(from);                       \
    ROUNDINGS(CONVERT, "cvt", bf16, from); \
    CONVERT("cvt.sat", u8, from);          \
    CONVERT("cvt.sat", s8, from)
#define FROM_WORD(from)            \
    FROM_WIDER(from);              \
    CONVERT("cvt.sat", u16, from); \
    CONVERT("cvt.sat", s16, from)
#define PACK(to) RUN(u32, "cvt.pack.sat." #to ".s32 %0, %1, %2;", IN(s32, 0), IN(s32, 1))
#define PACK_BELOW(to) \
    RUN(u32, "cvt.pack.sat." #to ".s32.b32 %0, %1, %2, %3;", IN(s32, 0), IN(s32, 1), IN(b32, 2))

static INLINE void exercise(Probe &p)
{
    Operands in(p);
    FROM_BYTE(u8);
    FROM_BYTE(s8);
    ROUNDINGS(BYTE_TO_BF16, "cvt", u8);
    ROUNDINGS(BYTE_TO_BF16, "cvt", s8);
    FROM_WIDER(u16);
    FROM_WIDER(s16);
    FROM_WORD(u32);
    FROM_WORD(s32);
    FROM_WORD(u64);
    FROM_WORD(s64);

    CONVERT("cvt.sat", s8, u8);
    CONVERT("cvt.sat", u8, s8);
    CONVERT("cvt.sat", u32, s8);
    CONVERT("cvt.sat", s16, u16);
    CONVERT("cvt.sat", u16, s16);
    CONVERT("cvt.sat", u64, s16);
    CONVERT("cvt.sat", s32, u32);
    CONVERT("cvt.sat", u32, s32);
    CONVERT("cvt.sat", u64, s32);
    CONVERT("cvt.sat", u32, u64);
    CONVERT("cvt.sat", s32, u64);
    CONVERT("cvt.sat", s64, u64);
    CONVERT("cvt.sat", u32, s64);
    CONVERT("cvt.sat", s32, s64);
    CONVERT("cvt.sat", u64, s64);
    CONVERT("cvt.rn.sat", f16, s32);
    CONVERT("cvt.rz.ftz.sat", f32, s16);
    CONVERT("cvt.rm.sat", f64, s64);

    // A wider register is cut as a source, and extended as a result.
    RUN(s64, "cvt.s16.u32 %0, %1;", IN(u64, 0));
    RUN(s32, "cvt.sat.s8.s16 %0, %1;", IN(s32, 0));
    RUN(b32, "cvt.rn.f16.s8 %0, %1;", IN(s32, 0));

    PACK(u16);
    PACK(s16);
    PACK_BELOW(u8);
    PACK_BELOW(s8);
    PACK_BELOW(u4);
    PACK_BELOW(s4);
    PACK_BELOW(u2);
    PACK_BELOW(s2);
}
