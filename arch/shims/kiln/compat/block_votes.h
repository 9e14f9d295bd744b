/*
 * Replaces the barriers that count or vote across a thread block. HIP's keep a slot for each wave,
 * and wrongly add in the slots of waves that have already returned from the kernel.
 */
#ifndef KILN_COMPAT_BLOCK_VOTES_H
#define KILN_COMPAT_BLOCK_VOTES_H

#include <kiln/compat/lanes.h>

#define KILN_BLOCK_VOTE __device__ inline __attribute__((always_inline, enable_if(true, "")))

KILN_BLOCK_VOTE int __syncthreads_count(int predicate)
{
    __shared__ int total;
    unsigned long long running = KILN_WAVE_BALLOT(true);
    int votes = __builtin_popcountll(KILN_WAVE_BALLOT(predicate));
    /*
     * Any wave may be the only one still running, so in every wave the first running lane both
     * clears the total and adds to it.
     */
    bool leads = kiln_cuda::lane_in_wave() == unsigned(__builtin_ctzll(running));
    if (leads)
        total = 0;
    __syncthreads();
    if (leads)
        __hip_atomic_fetch_add(&total, votes, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    __syncthreads();
    int count = total;
    __syncthreads();
    return count;
}

KILN_BLOCK_VOTE int __syncthreads_and(int predicate)
{
    return __syncthreads_count(!predicate) == 0;
}

KILN_BLOCK_VOTE int __syncthreads_or(int predicate)
{
    return __syncthreads_count(predicate) != 0;
}

#undef KILN_BLOCK_VOTE

#endif
