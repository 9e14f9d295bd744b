/*
 * This header is included last, just before the source. Unlike the prelude it is never precompiled,
 * so the macros that steer it can vary without a new precompiled header:
 *
 *   KILN_DIALECT_GUESSED       Only the file's name says that the source is CUDA.
 *   KILN_NAMES_HIP_HEADERS     The source names one of HIP's headers, perhaps under an #if.
 *   KILN_CHECK_CUT_BALLOTS     An earlier attempt read only the lower half of a ballot.
 *   KILN_REPAIRED              Kiln has repaired copies of the source's files.
 *   KILN_MAX_SHARED_ALIGNMENT  A type in shared memory needs an alignment of this many bytes.
 *   KILN_DEFAULT_DEVICE        Functions are for the device unless they say otherwise.
 *
 * A source with branches for both vendors must take HIP's in the hip dialect, and CUDA's in the
 * cuda dialect. If it sized its warps for AMD while the dialect gave it 32 lanes, it would silently
 * compute wrong results. So the cuda dialect hides HIP's macros here.
 */
#if defined(KILN_DIALECT_CUDA) && !defined(KILN_NAMES_HIP_HEADERS)
/*
 * Libraries such as PyTorch's headers include HIP's headers whenever they see these macros. That
 * would make a CUDA source look as if it had been ported to HIP.
 */
#undef __HIP__
#undef __HIPCC__
#undef __HIP_DEVICE_COMPILE__
#undef __HIPCC_RTC__
#endif

#if defined(KILN_DIALECT_CUDA) && !defined(__NVCC__)
#define __NVCC__ 1
#endif

#if defined(KILN_DIALECT_GUESSED)
/*
 * Testing one of these macros becomes an error, which the daemon recognises by its text. It then
 * compiles again: in the hip dialect if the source also included HIP's headers, and else as CUDA.
 */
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

/*
 * A __CUDA_ARCH__ that the request gives also applies in the hip dialect. It is defined only here,
 * after HIP's headers, because it would mislead them.
 */
#if defined(KILN_CUDA_ARCH) && !defined(__CUDA_ARCH__) && !defined(KILN_HOST_PASS)
#define __CUDA_ARCH__ KILN_CUDA_ARCH
#endif

/* This is clang's name for its CUDA mode. Without it, libraries take __CUDA_ARCH__ to mean nvcc. */
#if (defined(__CUDA_ARCH__) || defined(KILN_CUDA_ARCH)) && !defined(__CUDA__)
#define __CUDA__ 1
#endif

/* ROCm 7.2 dropped these two macros. An #if would silently read them as 0, so they are restored. */
#if !defined(KILN_DIALECT_CUDA) && defined(KILN_HOST_PASS)
#undef __AMDGCN_WAVEFRONT_SIZE__
#undef __AMDGCN_WAVEFRONT_SIZE
#define __AMDGCN_WAVEFRONT_SIZE__ KILN_HOST_WAVE_SIZE
#elif !defined(KILN_DIALECT_CUDA) && !defined(__AMDGCN_WAVEFRONT_SIZE__)
#if __has_builtin(__builtin_amdgcn_ballot_w32)
#define __AMDGCN_WAVEFRONT_SIZE__ 32
#else
#define __AMDGCN_WAVEFRONT_SIZE__ 64
#endif
#endif
#if !defined(KILN_DIALECT_CUDA) && !defined(__AMDGCN_WAVEFRONT_SIZE)
#define __AMDGCN_WAVEFRONT_SIZE __AMDGCN_WAVEFRONT_SIZE__
#endif

/*
 * CUDA aligns dynamic shared memory to 16 bytes, whatever type it is declared with. A macro cannot
 * tell dynamic declarations from static ones, so every __shared__ gets that alignment.
 *
 * _Alignas(16) is an error for a type that needs more, and in some positions of a declaration. The
 * daemon then compiles again with KILN_MAX_SHARED_ALIGNMENT, which selects an attribute instead.
 * The attribute may stand anywhere but can lower an alignment, so the daemon passes the largest
 * alignment that the errors name.
 */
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
#include <kiln/compat/lenient_operators.h>
#include <kiln/compat/missing_return.h>
#endif

#if defined(KILN_HOST_RUNS) && !defined(KILN_DIALECT_CUDA)
#include <kiln/host/success.h>
#endif

#ifdef KILN_DEFAULT_DEVICE
#pragma clang force_cuda_host_device begin
#endif
