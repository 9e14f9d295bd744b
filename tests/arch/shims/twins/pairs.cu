// Pairs of halves and of bf16s. The native spelling is clang's own vector type.
#include "twins.h"

#ifdef NATIVE
using Half2 = _Float16 __attribute__((ext_vector_type(2)));
using Bfloat2 = __bf16 __attribute__((ext_vector_type(2)));
using Short2 = short __attribute__((ext_vector_type(2)));

#define FMA __builtin_elementwise_fma
#define MAX __builtin_elementwise_max

template <class Pair> __device__ Pair saturate(Pair x)
{
    return __builtin_elementwise_min(MAX(x, Pair(0)), Pair(1));
}

template <class Pair> __device__ Pair truths(bool low, bool high)
{
    return __builtin_bit_cast(Pair, Short2{low, high} * __builtin_bit_cast(Short2, Pair(1)));
}

#if __has_builtin(__builtin_amdgcn_flat_atomic_fadd_v2f16)
__device__ Half2 add(Half2 *address, Half2 x)
{
    return __builtin_amdgcn_flat_atomic_fadd_v2f16(address, x);
}

__device__ Bfloat2 add(Bfloat2 *address, Bfloat2 x)
{
    auto old = __builtin_amdgcn_flat_atomic_fadd_v2bf16((Short2 *)address, (Short2)x);
    return (Bfloat2)old;
}
#endif
#else
#include <cuda_bf16.h>
using Half2 = __half2;
using Bfloat2 = __nv_bfloat162;
#endif

template <class Pair> __device__ Pair *in_shared()
{
    extern __shared__ unsigned words[];
    return (Pair *)words + threadIdx.x;
}

#define PAIR(name, shim, native)                    \
    TWINS(half2_##name, Half2, Half2, shim, native) \
    TWINS(bfloat162_##name, Bfloat2, Bfloat2, shim, native)

PAIR(fma, __hfma2(a, b, c), FMA(a, b, c))
PAIR(add, __hadd2(a, b), a + b)
PAIR(subtract, __hsub2_rn(a, b), a - b)
PAIR(operators, a *b - c, a *b - c)
PAIR(divide, a / b, a / b)
PAIR(negate, -a, -a)
PAIR(abs, __habs2(a), __builtin_elementwise_abs(a))
PAIR(max, __hmax2(a, b), MAX(a, b))
PAIR(max_nan, __hmax2_nan(a, b), __builtin_elementwise_maximum(a, b))
PAIR(multiply_sat, __hmul2_sat(a, b), saturate(a *b))
PAIR(fma_relu, __hfma2_relu(a, b, c), __builtin_elementwise_maximum(FMA(a, b, c), decltype(a)(0)))
PAIR(complex, __hcmadd(a, b, c), (FMA((decltype(a){-a.y, a.y}), b.yx, FMA(a.xx, b, c))))
PAIR(less, __hlt2(a, b), truths<decltype(a)>(a.x < b.x, a.y < b.y))
PAIR(floor, h2floor(a), __builtin_elementwise_floor(a))
PAIR(swap, __lowhigh2highlow(a), a.yx)

#if __has_builtin(__builtin_amdgcn_flat_atomic_fadd_v2f16)
PAIR(atomic_global, atomicAdd(out + 1024, a), add(out + 1024, a))
PAIR(atomic_shared, atomicAdd(in_shared<decltype(a)>(), a), add(in_shared<decltype(a)>(), a))
#endif
