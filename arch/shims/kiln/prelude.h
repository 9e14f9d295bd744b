/*
 * The prelude is included before every source. It declares HIP's runtime and CUDA's device names.
 *
 * The daemon defines these macros before it:
 *
 *   KILN_DIALECT_CUDA or KILN_DIALECT_HIP
 *   KILN_CUDA_ARCH         The value of __CUDA_ARCH__, if the spec gives one.
 *   KILN_HOST_CODE         Use HIP's own headers, as hipcc does, in place of hipRTC's.
 *   KILN_HOST_RUNS         With KILN_HOST_CODE: the source also has a host pass, whose code runs.
 *   KILN_HOST_WAVE_SIZE    The targets' wave size, which the host pass cannot see, or else 64.
 *   KILN_OPEN_FRAGMENTS    Give all of wmma's fragments NVIDIA's layout. See <mma.h>.
 *   KILN_STANDARD_LIBRARY  Add the C library's headers to hipRTC's, as nvcc does.
 */
#ifndef KILN_PRELUDE_H
#define KILN_PRELUDE_H

#include <kiln/compat/hip_runtime.h>

/* This comes early, because the shims below call these functions on the host. */
#ifdef KILN_HOST_RUNS
#include <kiln/host/math.h>
#endif

#ifdef KILN_DIALECT_CUDA
#include <kiln/compat/cuda_dialect.h>
#endif

#include <kiln/compat/atomics.h>
#include <kiln/compat/block_votes.h>
#include <kiln/compat/casts.h>
#include <kiln/compat/control.h>
#include <kiln/compat/hip_float16.h>
#include <kiln/compat/memory.h>
#include <kiln/compat/rounding.h>
#include <kiln/compat/simd.h>
#include <kiln/compat/warp.h>

/* NVIDIA's headers leave this internal macro defined, and sources use it. */
#define __CUDA_ALIGN__(align) __align__(align)

#if defined(KILN_DIALECT_CUDA)
#include <cuda_runtime.h>
#elif defined(KILN_HOST_CODE)
#include <kiln/compat/host_names.h>
#endif

#endif
