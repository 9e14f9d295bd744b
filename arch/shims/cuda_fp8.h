/* CUDA's 8-bit floats. They have NVIDIA's bits (the OCP formats) on every GPU. */
#ifndef KILN_CUDA_FP8_H
#define KILN_CUDA_FP8_H

#include <kiln/compat/minifloat_convert.h>

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;

enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };

enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

namespace kiln_cuda
{
KILN_INLINE Minifloat format_of(__nv_fp8_interpretation_t format)
{
    return format == __NV_E4M3 ? Minifloat::e4m3 : Minifloat::e5m2;
}
} // namespace kiln_cuda

KILN_MINI_CONVERSIONS(fp8, (__nv_saturation_t saturation, __nv_fp8_interpretation_t format),
                      format_of(format), Round::rn, saturation == __NV_SATFINITE);

#define KILN_TO_E8M0(scalar_name, pair_name, ...)                                          \
    KILN_MINI_ENCODER(__nv_cvt_##scalar_name##_to_e8m0, __nv_cvt_##pair_name##_to_e8m0x2,  \
                      __VA_ARGS__, __nv_fp8x2_storage_t,                                   \
                      (__nv_saturation_t saturation, cudaRoundMode mode), Minifloat::e8m0, \
                      rounding_for(Minifloat::e8m0, mode), saturation == __NV_SATFINITE)

KILN_TO_E8M0(float, float2, float, float2, float, float2);
KILN_TO_E8M0(double, double2, double, double2, double, double2);
KILN_TO_E8M0(bfloat16raw, bfloat162raw, __nv_bfloat16_raw, __nv_bfloat162_raw, __nv_bfloat16,
             __nv_bfloat162);

#undef KILN_TO_E8M0

KILN_SUPPLY __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(__nv_fp8_storage_t x)
{
    return kiln_cuda::decode_bfloat162(x, kiln_cuda::Minifloat::e8m0).x;
}

KILN_SUPPLY __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(__nv_fp8x2_storage_t x)
{
    return kiln_cuda::decode_bfloat162(x, kiln_cuda::Minifloat::e8m0);
}

#define KILN_MINI_FORMAT e4m3
#define KILN_MINI_NAME(count) __nv_fp8##count##_e4m3
#include <kiln/compat/minifloat_types.h>

#define KILN_MINI_FORMAT e5m2
#define KILN_MINI_NAME(count) __nv_fp8##count##_e5m2
#include <kiln/compat/minifloat_types.h>

#define KILN_MINI_FORMAT e8m0
#define KILN_MINI_NAME(count) __nv_fp8##count##_e8m0
#include <kiln/compat/minifloat_types.h>

#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

#endif
