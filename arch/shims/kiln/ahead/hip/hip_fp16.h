/*
 * Takes the place of HIP's header for half precision, which hipRTC already has built in. In the
 * cuda dialect it gives CUDA's half precision.
 */
#include <kiln/compat/ported.h>

#if defined(KILN_DIALECT_CUDA)
#include <cuda_fp16.h>
#elif defined(KILN_HOST_CODE)
#include_next <hip/hip_fp16.h>

#include <kiln/compat/hip_float16.h>
#endif
