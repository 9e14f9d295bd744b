// Shuffles, votes, matches and reductions: whole warps, segments, partial masks, and one warp of a
// wave without the other.
#include <cuda_fp16.h>

#include "probe.cuh"

template <class Value> static INLINE void shuffles(Probe &p, Value value, int width)
{
    unsigned distance = p.random() % 32;
    p.note(__shfl_sync(~0u, value, int(p.random() % 200) - 100, width));
    p.note(__shfl_up_sync(~0u, value, distance, width));
    p.note(__shfl_down_sync(~0u, value, distance, width));
    p.note(__shfl_xor_sync(~0u, value, distance, width));
}

static INLINE void collectives(Probe &p, unsigned mask)
{
    unsigned value = p.random(), few = value % 5;
    int same;
    p.note(__ballot_sync(mask, few));
    p.note(__any_sync(mask, value % 24 == 0)), p.note(__all_sync(mask, value % 24));
    p.note(__uni_sync(mask, value % 24 == 0));
    p.note(__match_any_sync(mask, few)), p.note(__match_any_sync(mask, double(few)));
    p.note(__match_all_sync(mask, value % 24 == 0, &same)), p.note(same);
    p.note(__reduce_add_sync(mask, value)), p.note(__reduce_add_sync(mask, int(few) - 3));
    p.note(__reduce_min_sync(mask, value)), p.note(__reduce_min_sync(mask, int(value)));
    p.note(__reduce_max_sync(mask, value)), p.note(__reduce_max_sync(mask, int(value)));
    p.note(__reduce_and_sync(mask, ~(1u << value % 32)));
    p.note(__reduce_or_sync(mask, 1u << value % 32)), p.note(__reduce_xor_sync(mask, value));
    p.note(__shfl_sync(mask, value, __ffs(mask) - 1));
    __syncwarp(mask);
}

static INLINE void exercise(Probe &p)
{
    unsigned lane = p.thread % warpSize, warp = p.thread / warpSize;
    p.note(warpSize), p.note(__activemask());
    shuffles(p, p.random(), warpSize);
    shuffles(p, p.real(), 8);
    shuffles(p, p.wide_word(), 16);
    shuffles(p, p.wide_real(), 2);
    p.note(__high2float(__shfl_xor_sync(~0u, __floats2half2_rn(1, lane), 3)));
    p.note(float(__shfl_up_sync(~0u, __float2half(p.thread), 32)));
    collectives(p, ~0u);

    // Two groups in each warp call at once, each with its own mask.
    unsigned odd_ones = __ballot_sync(~0u, p.random() & 1);
    collectives(p, odd_ones >> lane & 1 ? odd_ones : ~odd_ones);

    if (warp % 2 && lane < 20)
        collectives(p, 0xfffff);
    __syncwarp();
}
