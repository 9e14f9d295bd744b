// Cooperative groups: the block, tiles of several sizes, and partitions.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "probe.cuh"

namespace cg = cooperative_groups;

template <class Group> static INLINE void collectives(Probe &p, const Group &group)
{
    unsigned value = p.random();
    float real = value % 100003 / 7.0f;
    int same;
    p.note(int(group.thread_rank())), p.note(int(group.size())), p.note(int(group.num_threads()));
    p.note(group.shfl(value, group.size() / 2)), p.note(group.shfl_up(value, 1));
    p.note(group.shfl_down(value, 1));
    p.note(group.any(value % 8 == 0)), p.note(group.all(value % 8)),
        p.note(group.ballot(value % 2));
    p.note(group.match_any(value % 3)), p.note(group.match_all(value % 9 / 8, same)), p.note(same);
    p.note(cg::reduce(group, real, cg::plus<float>()));
    p.note(cg::reduce(group, value, cg::less<unsigned>()));
    p.note(cg::reduce(group, real, cg::greater<float>()));
    p.note(cg::reduce(group, value | 0xffff, cg::bit_and<unsigned>()));
    p.note(cg::reduce(group, value & 0x1111, cg::bit_or<unsigned>()));
    p.note(cg::reduce(group, value, cg::bit_xor<unsigned>()));
    p.note(cg::inclusive_scan(group, real)), p.note(cg::exclusive_scan(group, value));
    p.note(cg::inclusive_scan(group, value, cg::greater<unsigned>()));
    p.note(cg::invoke_one_broadcast(group, [&] { return int(group.size()); }));
    group.sync();
}

template <unsigned size, class Parent> static INLINE void tile(Probe &p, const Parent &parent)
{
    cg::thread_block_tile<size> group = cg::tiled_partition<size>(parent);
    p.note(int(group.meta_group_rank())), p.note(int(group.meta_group_size()));
    p.note(group.shfl_xor(p.random(), size / 2));
    collectives(p, group);
}

static INLINE void exercise(Probe &p)
{
    __shared__ unsigned from[THREADS], to[THREADS];
    cg::thread_block block = cg::this_thread_block();
    p.note(block.thread_rank()), p.note(block.size()), p.note(block.thread_index().x);
    p.note(int(cg::this_grid().thread_rank())), p.note(int(cg::this_grid().num_blocks()));
    from[p.thread] = p.random();
    cg::sync(block);
    cg::memcpy_async(block, to, from, sizeof to);
    cg::wait(block);
    p.note(to[THREADS - 1 - p.thread]);

    auto warp = cg::tiled_partition<32>(block);
    tile<32>(p, block);
    tile<4>(p, warp);
    p.note(int(cg::tiled_partition(block, 8).thread_rank()));
    cg::coalesced_group halves = cg::binary_partition(warp, p.random() % 3 == 0);
    p.note(int(halves.meta_group_rank())), p.note(int(halves.meta_group_size()));
    collectives(p, halves);
    cg::coalesced_group parts = cg::labeled_partition(warp, int(p.random() % 4));
    p.note(int(parts.meta_group_rank())), p.note(int(parts.meta_group_size()));
    p.note(parts.ballot(p.random() % 2));
    block.sync();
    p.note(int(cg::coalesced_threads().size()));
}
