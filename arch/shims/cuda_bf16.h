/* CUDA's bfloat16. In the hip dialect the types are HIP's, if the toolchain has its headers. */
#ifndef KILN_CUDA_BF16_H
#define KILN_CUDA_BF16_H

#include <cuda_fp16.h>

#if !defined(KILN_DIALECT_CUDA) && __has_include(<hip/amd_detail/amd_hip_bf16.h>)
#include <hip/hip_bf16.h>
typedef __hip_bfloat16 __nv_bfloat16;
typedef __hip_bfloat162 __nv_bfloat162;
typedef __hip_bfloat16_raw __nv_bfloat16_raw;
typedef __hip_bfloat162_raw __nv_bfloat162_raw;
#else
#define KILN_F16_RAW __nv_bfloat16_raw
#define KILN_F16X2_RAW __nv_bfloat162_raw
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define KILN_F16_CONVERTS
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define KILN_F16_OPERATORS
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define KILN_F16X2_OPERATORS
#endif
#endif

#define KILN_F16 __nv_bfloat16
#define KILN_F16X2 __nv_bfloat162
#define KILN_F16_NATIVE __bf16
#define KILN_F16_NAME(before, after) before##bfloat16##after

#include <kiln/compat/float16.h>

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#endif
