// Shuffles whose distance and width are constants, and the collectives that are built on them: in
// whole warps, in one warp of a wave without the other, and in half of a warp.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/cub.cuh>

#include "probe.cuh"

namespace cg = cooperative_groups;

template <int width, class Value> static INLINE void shuffles(Probe &p, unsigned mask, Value value)
{
#pragma unroll
    for (int distance = 1; distance < width; distance *= 2) {
        p.note(__shfl_up_sync(mask, value, distance, width));
        p.note(__shfl_down_sync(mask, value, distance, width));
        p.note(__shfl_xor_sync(mask, value, distance, width));
    }
    p.note(__shfl_sync(mask, value, 0, width)), p.note(__shfl_sync(mask, value, -1, width));
}

// The order of the operands shows in the result.
struct Lopsided {
    INLINE unsigned operator()(unsigned a, unsigned b) const { return 3 * a + (b ^ b >> 7); }
};

template <int width> static INLINE void logical_warps(Probe &p)
{
    using Reduce = cub::WarpReduce<unsigned, width>;
    using Scan = cub::WarpScan<long long, width>;
    __shared__ typename Reduce::TempStorage reduce[THREADS / width];
    __shared__ typename Scan::TempStorage scan[THREADS / width];
    unsigned own = p.thread / width, value = p.random();
    unsigned all = Reduce(reduce[own]).Reduce(value, Lopsided());
    unsigned some = Reduce(reduce[own]).Reduce(value, Lopsided(), 1 + own * 5 % width);
    p.note(p.thread % width ? 0 : all), p.note(p.thread % width ? 0 : some);
    long long sum;
    Scan(scan[own]).InclusiveSum(p.wide_word() >> 8, sum);
    p.note(sum);
}

static INLINE void coalesced(Probe &p, const cg::coalesced_group &group)
{
    unsigned value = p.random();
    p.note(group.shfl(value, 0)), p.note(group.shfl(value, value % group.size()));
    p.note(group.shfl_up(value, 1)), p.note(group.shfl_up(value, 3));
    p.note(group.shfl_down(value, 2)), p.note(cg::inclusive_scan(group, value, Lopsided()));
}

static INLINE void exercise(Probe &p)
{
    shuffles<32>(p, ~0u, p.wide_word());
    shuffles<8>(p, ~0u, p.random());
    shuffles<2>(p, ~0u, p.random());
    logical_warps<32>(p), logical_warps<16>(p), logical_warps<8>(p);
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    coalesced(p, cg::binary_partition(warp, p.random() % 5 == 0));
    if (p.thread / 32 % 3 == 1) {
        shuffles<32>(p, ~0u, p.random());
        p.note(__reduce_add_sync(~0u, p.random())), p.note(cg::inclusive_scan(warp, p.random()));
    }
    if (p.thread % 32 >= 16)
        shuffles<16>(p, 0xffff0000, p.random());
    __syncwarp();
}
