// Atomic sums of pairs of 16-bit floats round to nearest even and keep subnormals, in shared and in
// global memory.
#include <cuda_bf16.h>

#include "probe.cuh"

__device__ unsigned in_global[THREADS];

static INLINE void note(Probe &p, __half2 x)
{
    p.note(__low2float(x)), p.note(__high2float(x));
}

static INLINE void note(Probe &p, __nv_bfloat162 x)
{
    p.note(__low2float(x)), p.note(__high2float(x));
}

template <class Pair> static INLINE void add(Probe &p, unsigned *words)
{
    unsigned subnormals = p.random() % 4 ? ~0u : 0x807f807f, addend = p.word() & subnormals;
    Pair *pairs = (Pair *)words;
    words[p.thread] = p.word() & subnormals;
    note(p, atomicAdd(&pairs[p.thread], *(Pair *)&addend));
    __syncthreads();
    note(p, pairs[p.thread]);

    // Small whole numbers give the same sum in any order.
    words[p.thread] = 0;
    __syncthreads();
    atomicAdd(&pairs[p.thread % 3], Pair{float(p.thread % 4), -1.0f});
    __syncthreads();
    note(p, pairs[p.thread % 3]);
    __syncthreads();
}

static INLINE void exercise(Probe &p)
{
    __shared__ unsigned in_shared[THREADS];
    add<__half2>(p, in_global), add<__half2>(p, in_shared);
    add<__nv_bfloat162>(p, in_global), add<__nv_bfloat162>(p, in_shared);
}
