/* CUDA's half precision. In the hip dialect the types are HIP's. */
#ifndef KILN_CUDA_FP16_H
#define KILN_CUDA_FP16_H

#ifndef KILN_DIALECT_CUDA
#include <hip/hip_fp16.h>
#else
#include <nv/target> /* Sources rely on this header to include it. */
#endif

#define KILN_F16 __half
#define KILN_F16X2 __half2
#define KILN_F16_NATIVE _Float16
#define KILN_F16_NAME(before, after) before##half##after

#ifdef KILN_DIALECT_CUDA
#define KILN_F16_RAW __half_raw
#define KILN_F16X2_RAW __half2_raw
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define KILN_F16_CONVERTS
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define KILN_F16_OPERATORS
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define KILN_F16X2_OPERATORS
#endif
#endif

#include <kiln/compat/float16.h>

#ifndef CUDA_NO_HALF
typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
#endif

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

/* Libraries test these to learn that the types exist. */
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

#endif
