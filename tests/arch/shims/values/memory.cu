// Hinted loads and stores, address spaces, the pipeline's copy, and atomics.
#include <cuda_bf16.h>
#include <cuda_pipeline.h>

#include "probe.cuh"

static INLINE void accesses(Probe &p, uint4 *cell)
{
    unsigned value = p.random();
    __stcs(cell, make_uint4(value, 1, 2, 3));
    __stcg(&cell->y, ~value);
    __stwb((short *)&cell->z, short(value));
    __stwt((char *)&cell->w + 1, char(value));
    p.note(__ldcs(cell).y), p.note(__ldcg((uint2 *)cell + 1).x), p.note(__ldca(&cell->w));
    p.note(__ldcv((unsigned long long *)cell)), p.note(__ldlu((signed char *)cell));
    __stcs((__nv_bfloat16 *)cell, __float2bfloat16(p.thread));
}

static INLINE void atomics(Probe &p, uint4 *cell, unsigned *total)
{
    *cell = {0};
    __half *halves = (__half *)cell;
    __nv_bfloat162 *pair = (__nv_bfloat162 *)&cell->y;
    atomicAdd(halves + 1, __half(p.thread)), atomicAdd((__half2 *)halves, __floats2half2_rn(1, 2));
    atomicAdd(&pair->x, __nv_bfloat16(p.thread)), atomicAdd(pair, __floats2bfloat162_rn(0.3f, 2));
    p.note(atomicCAS((unsigned short *)&cell->z + 1, (unsigned short)(p.thread % 2),
                     (unsigned short)7));
    p.note(atomicDec_system(&cell->w, p.thread)), p.note(atomicInc_system(&cell->w, 64u));
    __threadfence();
    uint4 seen = __ldcv(cell);
    p.note(seen.x), p.note(seen.y), p.note(seen.z), p.note(seen.w);

    __stwt(cell, make_uint4(0, 0, 0, 0));
    atomicAdd((float4 *)cell, make_float4(1, 2, 3, p.thread));
    p.note(atomicAdd((float2 *)cell + 1, make_float2(1, 1)).y);

    unsigned *own = &cell->x;
    p.note(atomicExch_block(own, p.random())), p.note(atomicSub_block(own, 9u));
    p.note(atomicMin_block(own, p.random())), p.note(atomicMax_block(own, p.random()));
    p.note(atomicAnd_block(own, p.random())), p.note(atomicOr_block(own, p.random()));
    p.note(atomicXor_block(own, p.random())), p.note(atomicInc_block(own, p.random()));
    p.note(atomicDec_block(own, p.random())), p.note(atomicCAS_block(own, 0u, 5u));
    atomicAdd_block(total, p.thread);
}

// Global memory: the caller's buffer has room for 128 words only.
__device__ uint4 cells[THREADS];

static INLINE void exercise(Probe &p)
{
    __shared__ uint4 copies[THREADS];
    __shared__ unsigned total;
    uint4 *cell = cells + p.thread, *copy = copies + p.thread;
    total = 0;
    __syncthreads();
    accesses(p, cell);
    __pipeline_memcpy_async(copy, cell, 16, 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    p.note(copy->y), p.note(copy->w);
    atomics(p, cell, &total);
    __syncthreads();
    p.note(total);
    __syncthreads();

    p.note(__isShared(copy)), p.note(__isShared(cell)), p.note(__isGlobal(cell)),
        p.note(__isLocal(cell));
    p.note(int(__cvta_generic_to_shared(copy) - __cvta_generic_to_shared(copies)));
    p.note(((uint4 *)__cvta_shared_to_generic(__cvta_generic_to_shared(copy)))->y);
    p.note(__cvta_global_to_generic(__cvta_generic_to_global(cell)) == cell);
    __nanosleep(100);
}
