/* Stands in for HIP and for AMD's builtins, so that the shims compile as plain C++ for the CPU. */
#ifndef KILN_TESTS_SHIMS_HIPRTC_RUNTIME_H
#define KILN_TESTS_SHIMS_HIPRTC_RUNTIME_H

#include "waves.h"

#include <atomic>
#include <complex>
#include <limits>
#include <math.h>

#define __host__
#define __device__
#define __global__
#define __shared__ static
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ inline __attribute__((always_inline))
#define __HIP_MEMORY_SCOPE_SINGLETHREAD 1
#define __HIP_MEMORY_SCOPE_WORKGROUP 3
#define __HIP_MEMORY_SCOPE_AGENT 4
#define __HIP_MEMORY_SCOPE_SYSTEM 5

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned x, unsigned y, unsigned z) : x(x), y(y), z(z) {}
};

template <const unsigned &value, unsigned other> struct Along {
    static inline const unsigned &x = value, y = other, z = other;
    operator dim3() const { return {x, y, z}; }
};

inline const unsigned zero = 0, one = 1;
using __hip_builtin_threadIdx_t = Along<waves_thread, 0>;
using __hip_builtin_blockIdx_t = Along<zero, 0>;
using __hip_builtin_blockDim_t = Along<WAVES_THREADS, 1>;
using __hip_builtin_gridDim_t = Along<one, 1>;

template <class Element, unsigned count> struct HIP_vector_type;
using hipTextureObject_t = void *;
using hipSurfaceObject_t = void *;

#undef __has_builtin
#define __has_builtin(name) HAS##name
#define HAS__builtin_amdgcn_ballot_w32 (WAVE_SIZE == 32)

#define __builtin_amdgcn_ballot_w32 waves_ballot
#define __builtin_amdgcn_ballot_w64 waves_ballot
#define __builtin_amdgcn_ds_bpermute(address, word) waves_read((address) / 4, word)
#define __builtin_amdgcn_mbcnt_lo(all, start) \
    (waves_thread % WAVE_SIZE < 32 ? waves_thread % 32 : 32)
#define __builtin_amdgcn_mbcnt_hi(all, low) \
    (low + (waves_thread % WAVE_SIZE < 32 ? 0 : waves_thread % 32))
#define __builtin_amdgcn_wave_barrier() waves_ballot(true)
#define __builtin_amdgcn_s_sleep(cycles) waves_ballot(true)
#define __builtin_amdgcn_fence(order, scope)
#define __builtin_fmaf16(a, b, c) _Float16(fma(double(a), double(b), double(c)))
#define __syncthreads waves_barrier

/* AMD's extremes order the two zeros, and pass over any NaN. C's need not. */
#define __builtin_fmaxf(a, b) fmaximum_numf(a, b)
#define __builtin_fminf(a, b) fminimum_numf(a, b)

#define __float_as_uint(x) __builtin_bit_cast(unsigned, float(x))
#define __uint_as_float(x) __builtin_bit_cast(float, unsigned(x))
#define __double_as_longlong(x) __builtin_bit_cast(long long, x)
#define __longlong_as_double(x) __builtin_bit_cast(double, x)
#define __tanhf shim_tanhf /* The C library declares one too. */
#define __fmaf_rn fmaf
#define __fma_rn fma
#define rsqrtf(x) float(1 / sqrt(double(x)))
#define sinpi(x) sin(M_PI *(x))
#define cospi(x) cos(M_PI *(x))
#define sinpif(x) float(sinpi(x))
#define cospif(x) float(cospi(x))

#define HIP_PI_F float(M_PI)
#define HIP_INF_F INFINITY
#define HIP_L2E M_LOG2E
#define HIP_SQRT_HALF_F float(M_SQRT1_2)

inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}

/* The shims name these, and no case that runs here calls them. */
#define ATOMIC(name)                                               \
    template <class Value> Value kiln_hidden_##name(Value *, ...); \
    template <class Value> Value kiln_hidden_##name##_system(Value *, ...)
ATOMIC(atomicAdd);
ATOMIC(atomicSub);
ATOMIC(atomicExch);
ATOMIC(atomicCAS);
ATOMIC(atomicMin);
ATOMIC(atomicMax);
ATOMIC(atomicAnd);
ATOMIC(atomicOr);
ATOMIC(atomicXor);
#undef ATOMIC
float rcbrtf(float), erfinvf(float), erfcinvf(float), erfcxf(float);
float normcdff(float), normcdfinvf(float), cyl_bessel_i0f(float), cyl_bessel_i1f(float);
void sincospif(float, float *, float *);
bool __ockl_grid_is_valid();
inline void __ockl_grid_sync() {}
#define __builtin_amdgcn_is_shared(address) false
#define __builtin_amdgcn_is_private(address) false

#endif
