/* CUDA's 6-bit floats, with NVIDIA's bits. Each value takes a byte. */
#ifndef KILN_CUDA_FP6_H
#define KILN_CUDA_FP6_H

#include <cuda_fp8.h>

typedef unsigned char __nv_fp6_storage_t;
typedef unsigned short __nv_fp6x2_storage_t;
typedef unsigned __nv_fp6x4_storage_t;

enum __nv_fp6_interpretation_t { __NV_E2M3, __NV_E3M2 };

namespace kiln_cuda
{
KILN_INLINE Minifloat format_of(__nv_fp6_interpretation_t format)
{
    return format == __NV_E2M3 ? Minifloat::e2m3 : Minifloat::e3m2;
}
} // namespace kiln_cuda

KILN_MINI_CONVERSIONS(fp6, (__nv_fp6_interpretation_t format, cudaRoundMode mode),
                      format_of(format), rounding_for(format_of(format), mode), true);

#define KILN_MINI_FORMAT e2m3
#define KILN_MINI_NAME(count) __nv_fp6##count##_e2m3
#include <kiln/compat/minifloat_types.h>

#define KILN_MINI_FORMAT e3m2
#define KILN_MINI_NAME(count) __nv_fp6##count##_e3m2
#include <kiln/compat/minifloat_types.h>

#define __CUDA_FP6_H__
#define __CUDA_FP6_TYPES_EXIST__

#endif
