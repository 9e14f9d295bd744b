/* Conversions between the small float formats and CUDA's types, which their three headers share. */
#ifndef KILN_COMPAT_MINIFLOAT_CONVERT_H
#define KILN_COMPAT_MINIFLOAT_CONVERT_H

#include <cuda_bf16.h>
#include <kiln/compat/minifloat.h>

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

namespace kiln_cuda
{

/* As in CUDA, a format that lacks the direction rounds toward zero. */
KILN_INLINE Round rounding_for(Minifloat format, cudaRoundMode mode)
{
    if (format == Minifloat::e8m0)
        return mode == cudaRoundPosInf ? Round::ru : Round::rz;
    return mode == cudaRoundNearest ? Round::rn : Round::rz;
}

/* The constructors of the types round in this direction. */
KILN_INLINE Round usual_rounding(Minifloat format)
{
    return format == Minifloat::e8m0 ? Round::ru : Round::rn;
}

/* Converts any scalar to a float that has the same code as the scalar itself would. */
template <class Number> KILN_INLINE float encodable(Number x)
{
    return to_odd_float(x);
}

KILN_INLINE float encodable(__half x)
{
    return native(x);
}

KILN_INLINE float encodable(__nv_bfloat16 x)
{
    return operand(native(x));
}

/* An 8-bit NaN keeps its sign, and what fits of its payload, only if it comes from a double. */
template <class Number>
KILN_INLINE unsigned encode_number(Number x, Minifloat format, Round mode, bool saturates)
{
    if constexpr (__is_same(Number, double)) {
        if (x != x && (format == Minifloat::e4m3 || format == Minifloat::e5m2))
            return bits_of(x) >> 63 << 7 | 0x7e |
                   (format == Minifloat::e4m3 || bits_of(x) >> 50 & 1);
    }
    return encode_minifloat(encodable(x), format, mode, saturates);
}

template <class Pair>
KILN_INLINE unsigned encode_pair(Pair pair, Minifloat format, Round mode, bool saturates)
{
    if constexpr (__is_same(Pair, double2))
        return encode_number<double>(pair.x, format, mode, saturates) |
               encode_number<double>(pair.y, format, mode, saturates) << pair_shift(format);
    return encode_minifloat_pair(encodable(pair.x), encodable(pair.y), format, mode, saturates);
}

template <class Number> KILN_INLINE unsigned encode_number(Number x, Minifloat format)
{
    return encode_number(x, format, usual_rounding(format), true);
}

template <class Pair> KILN_INLINE unsigned encode_pair(Pair pair, Minifloat format)
{
    return encode_pair(pair, format, usual_rounding(format), true);
}

KILN_INLINE __half2 decode_half2(unsigned codes, Minifloat format)
{
    if (format != Minifloat::e8m0)
        return wrap(minifloat_pair_to_halves(codes, format));
    return wrap(__builtin_convertvector(minifloat_pair_to_floats(codes, format), Packed<_Float16>));
}

KILN_INLINE __half decode_half(unsigned code, Minifloat format)
{
    return format == Minifloat::e8m0 ? wrap(_Float16(decode_e8m0(code)))
                                     : wrap(minifloat_to_half(code, format));
}

KILN_INLINE __nv_bfloat162 decode_bfloat162(unsigned codes, Minifloat format)
{
    return wrap(exactly<Packed<__bf16>>(minifloat_pair_to_floats(codes, format)));
}

/* The least e8m0 is a subnormal float, which fast math would turn into 0 on its way to a double. */
KILN_INLINE double decode_double(unsigned char code, Minifloat format)
{
    return format == Minifloat::e8m0 && code == 0 ? 0x1p-127 : minifloat_to_float(code, format);
}

KILN_INLINE bool is_nonzero(unsigned code, Minifloat format)
{
    return format == Minifloat::e8m0 || code & layout_of(format).magnitude_bits();
}

} // namespace kiln_cuda

/*
 * Defines a function that encodes a number, and one for pairs. `parameters` follow the number. The
 * last arguments are the format, the rounding and whether it saturates.
 */
#define KILN_MINI_ENCODER(name, pair_name, Scalar, Pair, ScalarValue, PairValue, Codes, \
                          parameters, ...)                                              \
    KILN_SUPPLY unsigned char name(Scalar x, KILN_MINI_LIST parameters)                 \
    {                                                                                   \
        using namespace kiln_cuda;                                                      \
        return encode_number(ScalarValue(x), __VA_ARGS__);                              \
    }                                                                                   \
    KILN_SUPPLY Codes pair_name(Pair x, KILN_MINI_LIST parameters)                      \
    {                                                                                   \
        using namespace kiln_cuda;                                                      \
        return encode_pair(PairValue(x), __VA_ARGS__);                                  \
    }
#define KILN_MINI_LIST(...) __VA_ARGS__

/* Defines the conversions of the family fp8, fp6 or fp4. Its header defines format_of(). */
#define KILN_MINI_FROM(family, source, ...)                                                  \
    KILN_MINI_ENCODER(__nv_cvt_##source##_to_##family, __nv_cvt_##source##2_to_##family##x2, \
                      __VA_ARGS__)
#define KILN_MINI_CONVERSIONS(family, ...)                                                         \
    KILN_MINI_FROM(family, float, float, float2, float, float2, __nv_##family##x2_storage_t,       \
                   __VA_ARGS__);                                                                   \
    KILN_MINI_FROM(family, double, double, double2, double, double2, __nv_##family##x2_storage_t,  \
                   __VA_ARGS__);                                                                   \
    KILN_MINI_FROM(family, halfraw, __half_raw, __half2_raw, __half, __half2,                      \
                   __nv_##family##x2_storage_t, __VA_ARGS__);                                      \
    KILN_MINI_FROM(family, bfloat16raw, __nv_bfloat16_raw, __nv_bfloat162_raw, __nv_bfloat16,      \
                   __nv_bfloat162, __nv_##family##x2_storage_t, __VA_ARGS__);                      \
    KILN_SUPPLY __half_raw __nv_cvt_##family##_to_halfraw(unsigned char x,                         \
                                                          __nv_##family##_interpretation_t format) \
    {                                                                                              \
        return kiln_cuda::decode_half(x, kiln_cuda::format_of(format));                            \
    }                                                                                              \
    KILN_SUPPLY __half2_raw __nv_cvt_##family##x2_to_halfraw2(                                     \
        __nv_##family##x2_storage_t x, __nv_##family##_interpretation_t format)                    \
    {                                                                                              \
        return kiln_cuda::decode_half2(x, kiln_cuda::format_of(format));                           \
    }

#endif
