/*
 * The part of minifloat.h for the GPUs that convert some of the formats themselves: gfx950 and
 * gfx12. When encoding, NaN and overflow get NVIDIA's codes whatever the instruction makes of them.
 */

KILN_INLINE constexpr bool has_instruction(Minifloat format)
{
#ifdef __gfx950__
    if (format == Minifloat::e2m1)
        return true;
#endif
    return format == Minifloat::e4m3 || format == Minifloat::e5m2;
}

/* Encodes two floats, rounding to nearest even and saturating. */
KILN_INLINE unsigned encode_by_instruction(float low, float high, Minifloat format)
{
    const MinifloatLayout layout = layout_of(format);
    const float limit = value_of_code(layout.largest, layout);
#ifdef __gfx950__
    if (format == Minifloat::e2m1) { /* The minimum turns a NaN into the limit. */
        low = __builtin_fmaxf(__builtin_fminf(low, limit), -limit);
        high = __builtin_fmaxf(__builtin_fminf(high, limit), -limit);
        return __builtin_amdgcn_cvt_scalef32_pk_fp4_f32(bits_of(low), low, high, 1, 0) & 0xff;
    }
#endif
    /* The instruction keeps half of its third operand, so any value that is in a register will do.
     */
    float x = clamp_magnitude(low, limit), y = clamp_magnitude(high, limit);
    unsigned codes = format == Minifloat::e4m3
                         ? __builtin_amdgcn_cvt_pk_fp8_f32(x, y, bits_of(x), false)
                         : __builtin_amdgcn_cvt_pk_bf8_f32(x, y, bits_of(x), false);
    if (__builtin_constant_p(high) && high == 0) /* Only one number is being encoded. */
        return (low != low ? layout.nan : codes & 0xff) | (codes & 0xff00);
    /* A selector's byte names a byte of the codes, or with 4 the NaN's. */
    unsigned selector = __builtin_amdgcn_perm(high != high ? 4 : 1, low != low ? 4 : 0, 0x0400);
    return __builtin_amdgcn_perm(layout.nan, codes, selector) & 0xffff;
}

KILN_INLINE float float_by_instruction(unsigned code, Minifloat format)
{
#ifdef __gfx950__
    if (format == Minifloat::e2m1)
        return __builtin_amdgcn_cvt_scalef32_pk_f32_fp4(code, 1, 0)[0];
#endif
    return format == Minifloat::e4m3 ? __builtin_amdgcn_cvt_f32_fp8(code, 0)
                                     : __builtin_amdgcn_cvt_f32_bf8(code, 0);
}

KILN_INLINE Packed<float> floats_by_instruction(unsigned codes, Minifloat format)
{
#ifdef __gfx950__
    if (format == Minifloat::e2m1)
        return __builtin_amdgcn_cvt_scalef32_pk_f32_fp4(codes, 1, 0);
#endif
    return format == Minifloat::e4m3 ? __builtin_amdgcn_cvt_pk_f32_fp8(codes, false)
                                     : __builtin_amdgcn_cvt_pk_f32_bf8(codes, false);
}

/* Decodes e4m3 or e2m1. e5m2 needs no instruction, since it is the top of a half. */
KILN_INLINE Packed<_Float16> halves_by_instruction(unsigned codes, Minifloat format)
{
#ifdef __gfx950__
    return format == Minifloat::e2m1 ? __builtin_amdgcn_cvt_scalef32_pk_f16_fp4(codes, 1, 0)
                                     : __builtin_amdgcn_cvt_scalef32_pk_f16_fp8(codes, 1, false);
#else
    Packed<float> floats = floats_by_instruction(codes, format);
    return __builtin_bit_cast(Packed<_Float16>, __builtin_amdgcn_cvt_pkrtz(floats.x, floats.y));
#endif
}
