/*
 * CUDA's 8-bit floats. They have NVIDIA's bits (the OCP formats) on every GPU. Conversions are done
 * in software, because gfx942's own instructions use another exponent bias.
 */
#ifndef KILN_CUDA_FP8_H
#define KILN_CUDA_FP8_H

#include <cuda_bf16.h>

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;

enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };

enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

namespace kiln_cuda
{

KILN_INLINE unsigned round_to_fp8(float x, __nv_saturation_t saturation,
                                  __nv_fp8_interpretation_t format)
{
    const bool e4m3 = format == __NV_E4M3;
    const int mantissa_bits = e4m3 ? 3 : 2, bias = e4m3 ? 7 : 15, dropped = 23 - mantissa_bits;
    const unsigned largest = e4m3 ? 0x7e : 0x7b; /* The next code is NaN or infinity. */
    unsigned sign = bits_of(x) >> 31 << 7, magnitude = bits_of(x) & 0x7fffffff;
    if (x != x)
        return 0x7f;
    if (__builtin_fabsf(x) < __builtin_ldexpf(1, 1 - bias))
        return sign |
               unsigned(rintf(__builtin_ldexpf(__builtin_fabsf(x), bias - 1 + mantissa_bits)));
    unsigned rounded =
        (magnitude + (1 << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped;
    return sign |
           lesser(rounded - ((127 - bias) << mantissa_bits), largest + (saturation == __NV_NOSAT));
}

KILN_INLINE _Float16 decode_fp8(__nv_fp8_storage_t code, __nv_fp8_interpretation_t format)
{
    if ((code & 0x7f) > (format == __NV_E4M3 ? 0x7e : 0x7c))
        return from_bits<_Float16>(0x7fff);
    if (format == __NV_E5M2)
        return from_bits<_Float16>(code << 8);
    return from_bits<_Float16>((code & 0x80) << 8 | (code & 0x7f) << 7) * _Float16(256);
}

/* Converts any scalar to a float that rounds to the same 8 bits as the scalar itself would. */
template <class Number> KILN_INLINE float fp8_source(Number x)
{
    return to_odd_float(x);
}

KILN_INLINE float fp8_source(__half x)
{
    return native(x);
}

KILN_INLINE float fp8_source(__nv_bfloat16 x)
{
    return native(x);
}

/* Encodes a number. A NaN keeps its sign, and what fits of its payload, only if it is a double. */
template <class Number>
KILN_INLINE unsigned encode_fp8(Number x, __nv_saturation_t saturation,
                                __nv_fp8_interpretation_t format)
{
    unsigned code = round_to_fp8(fp8_source(x), saturation, format);
    if constexpr (__is_same(Number, double)) {
        if (x != x)
            return bits_of(x) >> 63 << 7 |
                   (format == __NV_E4M3 ? code : 0x7e | (bits_of(x) >> 50 & 1));
    }
    return code;
}

template <class Pair>
KILN_INLINE unsigned encode_fp8x2(Pair x, __nv_saturation_t saturation,
                                  __nv_fp8_interpretation_t format)
{
    return encode_fp8(x.x, saturation, format) | encode_fp8(x.y, saturation, format) << 8;
}

KILN_INLINE __half2 decode_fp8x2(__nv_fp8x2_storage_t codes, __nv_fp8_interpretation_t format)
{
    return __half2(wrap(decode_fp8(codes, format)), wrap(decode_fp8(codes >> 8, format)));
}

} // namespace kiln_cuda

#define KILN_TO_FP8(name, Scalar, Pair, ScalarValue, PairValue)                   \
    KILN_SUPPLY __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(                      \
        Scalar x, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) \
    {                                                                             \
        return kiln_cuda::encode_fp8(ScalarValue(x), saturation, format);         \
    }                                                                             \
    KILN_SUPPLY __nv_fp8x2_storage_t __nv_cvt_##name##2_to_fp8x2(                 \
        Pair x, __nv_saturation_t saturation, __nv_fp8_interpretation_t format)   \
    {                                                                             \
        return kiln_cuda::encode_fp8x2(PairValue(x), saturation, format);         \
    }

KILN_TO_FP8(float, float, float2, float, float2);
KILN_TO_FP8(double, double, double2, double, double2);
KILN_TO_FP8(halfraw, __half_raw, __half2_raw, __half, __half2);
KILN_TO_FP8(bfloat16raw, __nv_bfloat16_raw, __nv_bfloat162_raw, __nv_bfloat16, __nv_bfloat162);

#undef KILN_TO_FP8

KILN_SUPPLY __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x,
                                               __nv_fp8_interpretation_t format)
{
    return kiln_cuda::wrap(kiln_cuda::decode_fp8(x, format));
}

KILN_SUPPLY __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x,
                                                   __nv_fp8_interpretation_t format)
{
    return kiln_cuda::decode_fp8x2(x, format);
}

#define KILN_FP8_FORMAT __NV_E4M3
#define KILN_FP8 __nv_fp8_e4m3
#define KILN_FP8X2 __nv_fp8x2_e4m3
#define KILN_FP8X4 __nv_fp8x4_e4m3
#include <kiln/compat/fp8_types.h>

#define KILN_FP8_FORMAT __NV_E5M2
#define KILN_FP8 __nv_fp8_e5m2
#define KILN_FP8X2 __nv_fp8x2_e5m2
#define KILN_FP8X4 __nv_fp8x4_e5m2
#include <kiln/compat/fp8_types.h>

#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

#endif
