/*
 * Lets rocThrust serve as Thrust in the cuda dialect. Its kernels are written for the hardware's
 * wave, so while its headers are read they must see HIP's macros and HIP's own warp functions.
 * <kiln/host/leave_thrust.h> undoes all of this.
 */
#include <cuda_fp16.h> /* rocPRIM asks for HIP's half, and gets the dialect's. */

#pragma push_macro("KILN_DIALECT_GUESSED")
#pragma push_macro("__CUDACC__")
#pragma push_macro("__CUDA_ARCH__")
#pragma push_macro("__CUDA_ARCH_LIST__")
#pragma push_macro("__CUDA__")
#pragma push_macro("__NVCC__")
#pragma push_macro("__HIP__")
#pragma push_macro("__HIPCC__")
#pragma push_macro("__HIP_DEVICE_COMPILE__")
#pragma push_macro("__HIP_PLATFORM_AMD__")
#pragma push_macro("__shared__")

#undef KILN_DIALECT_GUESSED
#undef __CUDACC__
#undef __CUDA_ARCH__
#undef __CUDA_ARCH_LIST__
#undef __CUDA__
#undef __NVCC__
#undef __HIP__
#undef __HIPCC__
#undef __HIP_DEVICE_COMPILE__
#undef __HIP_PLATFORM_AMD__
#undef __shared__

#define __HIP__ 1
#define __HIPCC__ 1
#ifndef KILN_HOST_PASS
#define __HIP_DEVICE_COMPILE__ 1
#endif
#define __HIP_PLATFORM_AMD__ 1
#define __shared__ __attribute__((shared))

#include <kiln/names/hide.h>
#define warpSize kiln_hidden_warpSize
#define KILN_IN_THRUST
