/* Includes HIP's runtime header. Whatever Kiln defines itself is renamed while HIP declares it. */
#ifndef KILN_COMPAT_HIP_RUNTIME_H
#define KILN_COMPAT_HIP_RUNTIME_H

#ifdef KILN_HOST_CODE
#include <__clang_hip_runtime_wrapper.h>
#endif

#ifdef KILN_DIALECT_CUDA
#include <kiln/names/hide.h>
/*
 * These macros leave out three parts of HIP, which assume the hardware's wave size or round
 * differently from CUDA.
 */
#define HIP_DISABLE_WARP_SYNC_BUILTINS
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_COOPERATIVE_GROUPS_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_FP16_H
#ifdef KILN_HOST_CODE
/* This comes before the macro below, so that `properties.warpSize` keeps its name. */
#include <hip/hip_runtime_api.h>
#endif
#define warpSize kiln_hidden_warpSize
#define blockDim kiln_hidden_blockDim
#define gridDim kiln_hidden_gridDim
#endif

#if defined(KILN_HOST_RUNS) && defined(KILN_DIALECT_HIP) && HIP_VERSION_MAJOR >= 7
#include <kiln/host/launch_values.h>
#endif

#if defined(KILN_HOST_CODE)
#include <hip/hip_runtime.h>
#elif HIP_VERSION_MAJOR >= 7 && !defined(HIP_INCLUDE_HIP_HIP_RUNTIME_H)
#include <hiprtc_runtime.h>
#elif !defined(HIP_INCLUDE_HIP_HIP_RUNTIME_H)
/*
 * Before ROCm 7, hipRTC's header defines its own std::is_same and uint64_t, which clash with the
 * standard headers. They are renamed, and its std is still searched for names that the real lacks.
 */
#define std kiln_hidden_std
#define int64_t kiln_hidden_int64_t
#define uint64_t kiln_hidden_uint64_t
#include <hiprtc_runtime.h>
#undef std
#undef int64_t
#undef uint64_t
namespace std
{
using namespace kiln_hidden_std;
}
#endif

#ifdef KILN_DIALECT_CUDA
#undef warpSize
#undef blockDim
#undef gridDim
#include <kiln/names/unhide.h>
#endif

#if defined(KILN_STANDARD_LIBRARY) || (defined(KILN_HOST_CODE) && defined(KILN_DIALECT_CUDA))
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#endif

/*
 * CUDA sources use these without including <float.h>, since NVIDIA's headers do. They are constants
 * rather than macros, so that a source can still define its own.
 */
#if (defined(KILN_STANDARD_LIBRARY) || defined(KILN_HOST_CODE)) && !defined(FLT_MAX)
constexpr float FLT_MAX = __FLT_MAX__, FLT_MIN = __FLT_MIN__, FLT_EPSILON = __FLT_EPSILON__;
constexpr double DBL_MAX = __DBL_MAX__, DBL_MIN = __DBL_MIN__, DBL_EPSILON = __DBL_EPSILON__;
#endif

#endif
