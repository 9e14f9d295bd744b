/* The last thing before a source. Unlike the prelude it is never precompiled, so its switches cost
 * no precompiled header of their own:
 *   KILN_DIALECT_GUESSED    only the file's name says that it is CUDA
 *   KILN_NAMES_HIP_HEADERS  its text names one of HIP's headers, perhaps in a branch
 *   KILN_UNUSED_PTX         it failed on PTX that no kernel may need
 *   KILN_CHECK_CUT_BALLOTS  it reads only the lower half of a ballot
 *   KILN_REPAIRED           some of its files have been given words that they lack
 *   KILN_MAX_SHARED_ALIGNMENT  a type that it keeps in shared memory asks for this many bytes
 *   KILN_DEFAULT_DEVICE     its functions are for the device unless they say otherwise
 *
 * A source with branches for both vendors must take HIP's in the hip dialect, or CUDA's in the cuda
 * dialect. One that sized its warps for AMD in a 32-lane world would go wrong without a word. */
#if defined(KILN_DIALECT_CUDA) && !defined(KILN_NAMES_HIP_HEADERS)
/* Libraries such as PyTorch's headers serve whichever compiler they see, and port nobody's file. */
#undef __HIP__
#undef __HIPCC__
#undef __HIP_DEVICE_COMPILE__
#undef __HIPCC_RTC__
#endif

#if defined(KILN_DIALECT_CUDA) && !defined(__NVCC__)
#define __NVCC__ 1
#endif

#if defined(KILN_DIALECT_GUESSED)
/* The daemon knows these words. If HIP's headers do not follow, it starts again as CUDA. */
#pragma clang diagnostic error "-Wdeprecated-pragma"
#pragma clang deprecated(__HIP_PLATFORM_AMD__, "kiln: this source asks for its platform")
#ifdef KILN_NAMES_HIP_HEADERS
#pragma clang deprecated(__HIP__, "kiln: this source asks for its platform")
#pragma clang deprecated(__HIPCC__, "kiln: this source asks for its platform")
#endif
#elif defined(KILN_DIALECT_CUDA)
#undef __HIP_PLATFORM_AMD__
#undef __HIP_PLATFORM_HCC__
#endif

/* A request's __CUDA_ARCH__ holds in a ported file too. It comes after HIP's headers, which it
 * would mislead. */
#if defined(KILN_CUDA_ARCH) && !defined(__CUDA_ARCH__)
#define __CUDA_ARCH__ KILN_CUDA_ARCH
#endif

/* This is clang's name for its CUDA mode. Without it, libraries take __CUDA_ARCH__ to mean nvcc. */
#if defined(__CUDA_ARCH__) && !defined(__CUDA__)
#define __CUDA__ 1
#endif

/* ROCm 7.2 dropped these two, and an #if takes a name that it does not know for 0. */
#if !defined(KILN_DIALECT_CUDA) && !defined(__AMDGCN_WAVEFRONT_SIZE__)
#if __has_builtin(__builtin_amdgcn_ballot_w32)
#define __AMDGCN_WAVEFRONT_SIZE__ 32
#else
#define __AMDGCN_WAVEFRONT_SIZE__ 64
#endif
#endif
#if !defined(KILN_DIALECT_CUDA) && !defined(__AMDGCN_WAVEFRONT_SIZE)
#define __AMDGCN_WAVEFRONT_SIZE __AMDGCN_WAVEFRONT_SIZE__
#endif

/* CUDA's dynamic shared memory starts on 16 bytes, whatever type it is declared with. A macro
 * cannot tell those declarations from the static ones, so all get that. _Alignas is an error for a
 * type that needs more, and in some places of a declaration. The daemon then asks for the
 * attribute, which may stand anywhere but would lower an alignment, so it gives the largest that
 * the errors name. */
#ifdef KILN_DIALECT_CUDA
#undef __shared__
#ifdef KILN_MAX_SHARED_ALIGNMENT
#define __shared__ __attribute__((shared, aligned(KILN_MAX_SHARED_ALIGNMENT)))
#else
#define __shared__ __attribute__((shared)) _Alignas(16)
#endif
#endif

#ifdef KILN_COMPAT_WARP_WIDTHS_H
KILN_INLINE bool kiln_cuda::checks_cut_ballots()
{
#ifdef KILN_CHECK_CUT_BALLOTS
    return true;
#else
    return false;
#endif
}
#endif

#ifdef KILN_REPAIRED
#include <kiln/compat/missing_return.h>
#endif

#ifdef KILN_UNUSED_PTX
#include <kiln/compat/unused_ptx.h>
#endif

#ifdef KILN_DEFAULT_DEVICE
#pragma clang force_cuda_host_device begin
#endif
