// The macros by which sources choose their CUDA branch are defined, and those for HIP are not.
#include <cuda.h>
#include <cuda_runtime.h>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned branches = 0;
#if defined(__CUDACC__) && __CUDACC_VER_MAJOR__ >= 12
    branches |= 1;
#endif
#if CUDART_VERSION >= 12000 && CUDA_VERSION >= 12000
    branches |= 2;
#endif
#if defined(__HIPCC__) || defined(__HIP_PLATFORM_AMD__) || defined(USE_ROCM)
    branches |= 4;
#endif
#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
    branches |= 8;
#endif
#if defined(__HIP__) || defined(__HIP_DEVICE_COMPILE__)
    branches |= 16;
#endif
#ifdef __NVCC__
    branches |= 32;
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    branches |= 64;
#endif
    out[threadIdx.x] = branches;
}
