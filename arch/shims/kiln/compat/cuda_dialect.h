/* Sets up the cuda dialect: nvcc's predefined macros, and the names that mean otherwise in HIP. */
#ifndef KILN_COMPAT_CUDA_DIALECT_H
#define KILN_COMPAT_CUDA_DIALECT_H

#include <kiln/compat/base.h>

/* The default is Ampere. Below it, sources leave out their bf16 kernels; above it, they use PTX. */
#ifndef KILN_CUDA_ARCH
#define KILN_CUDA_ARCH 800
#endif

#ifdef KILN_HOST_PASS
#define __CUDA_ARCH_LIST__ KILN_CUDA_ARCH
#else
#define __CUDA_ARCH__ KILN_CUDA_ARCH
#define __CUDA_ARCH_LIST__ __CUDA_ARCH__
#endif
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 6
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1

/* HIP's headers leave these macros defined, and CUDA sources use them as ordinary names. */
#undef MASK1
#undef MASK2
#undef HW_ID
#undef __local

/* Code that sizes its warps by these would disagree with warpSize. */
#undef __AMDGCN_WAVEFRONT_SIZE
#undef __AMDGCN_WAVEFRONT_SIZE__

namespace kiln_cuda
{
constexpr unsigned block_limit(unsigned threads, unsigned = 0, unsigned = 0)
{
    return threads;
}
} // namespace kiln_cuda

/*
 * Only the first bound is kept. CUDA's other two count thread blocks on an SM, which HIP would read
 * as waves on a SIMD.
 */
#undef __launch_bounds__
#define __launch_bounds__(...) \
    __attribute__((amdgpu_flat_work_group_size(1, kiln_cuda::block_limit(__VA_ARGS__))))

/* <cstdio> and <cstdlib> may have been included before HIP declared these for the device. */
namespace std
{
using ::free;
using ::malloc;
using ::printf;
} // namespace std

#include <kiln/compat/cuda_atomics.h>
#include <kiln/compat/overloads.h>
#include <kiln/compat/scalars.h>
#include <kiln/compat/textures.h>
#include <kiln/compat/vectors.h>
#include <kiln/compat/warp_legacy.h>

#endif
