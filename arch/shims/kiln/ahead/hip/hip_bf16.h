/*
 * Takes the place of <hip/hip_bf16.h>. It gives CUDA's bfloat16 in the cuda dialect, and on a
 * toolchain without HIP's headers. Otherwise it gives HIP's own, with Kiln's fixes.
 */
#include <kiln/compat/ported.h>

#if !defined(KILN_DIALECT_CUDA) && __has_include(<hip/amd_detail/amd_hip_bf16.h>)
#include_next <hip/hip_bf16.h>

#include <kiln/compat/hip_float16.h>
#else
#include <cuda_bf16.h>
typedef __nv_bfloat16 __hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;
typedef __nv_bfloat16_raw __hip_bfloat16_raw;
typedef __nv_bfloat162_raw __hip_bfloat162_raw;
#endif
