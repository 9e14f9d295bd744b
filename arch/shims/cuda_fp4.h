/* CUDA's 4-bit floats, with NVIDIA's bits. A pair takes a byte, and starts in its low bits. */
#ifndef KILN_CUDA_FP4_H
#define KILN_CUDA_FP4_H

#include <cuda_fp6.h>

typedef unsigned char __nv_fp4_storage_t;
typedef unsigned char __nv_fp4x2_storage_t;
typedef unsigned short __nv_fp4x4_storage_t;

enum __nv_fp4_interpretation_t { __NV_E2M1 };

namespace kiln_cuda
{
KILN_INLINE Minifloat format_of(__nv_fp4_interpretation_t)
{
    return Minifloat::e2m1;
}
} // namespace kiln_cuda

KILN_MINI_CONVERSIONS(fp4, (__nv_fp4_interpretation_t format, cudaRoundMode mode),
                      format_of(format), rounding_for(format_of(format), mode), true);

#define KILN_MINI_FORMAT e2m1
#define KILN_MINI_NAME(count) __nv_fp4##count##_e2m1
#include <kiln/compat/minifloat_types.h>

#define __CUDA_FP4_H__
#define __CUDA_FP4_TYPES_EXIST__

#endif
