// Cooperative groups' tiles of 64 and 128 threads, also while the two tiles of 64 take different
// paths.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>

#include "probe.cuh"

namespace cg = cooperative_groups;

template <class Tile> static INLINE void collectives(Probe &p, const Tile &tile)
{
    __shared__ unsigned words[THREADS];
    unsigned value = words[p.thread] = p.random();
    float real = value % 100003 / 7.0f;
    tile.sync();
    p.note(words[p.thread ^ (tile.size() - 1)]);
    p.note(int(tile.thread_rank())), p.note(int(tile.num_threads()));
    p.note(int(tile.meta_group_rank())), p.note(int(tile.meta_group_size()));
    p.note(tile.shfl(value, 37)), p.note(tile.shfl(p.wide_real(), 3));
    p.note(tile.any(value % 90 == 0)), p.note(tile.all(value % 90));
    p.note(cg::reduce(tile, real, cg::plus<float>()));
    p.note(cg::reduce(tile, value, cg::less<unsigned>()));
    p.note(cg::inclusive_scan(tile, real)), p.note(cg::exclusive_scan(tile, real));
    p.note(cg::exclusive_scan(tile, value));
    p.note(cg::invoke_one_broadcast(tile, [&] { return int(tile.meta_group_rank()); }));

    float *total = (float *)&words[p.thread - tile.thread_rank()];
    if (tile.thread_rank() == 0)
        *total = 0.3f;
    tile.sync();
    cuda::atomic_ref<float, cuda::thread_scope_block> atomic(*total);
    p.note(cg::inclusive_scan_update(tile, atomic, real));
    p.note(cg::exclusive_scan_update(tile, atomic, real));
    p.note(*total);
    tile.sync();
}

static INLINE void exercise(Probe &p)
{
    __shared__ cg::block_tile_memory<THREADS> memory;
    cg::thread_block block = cg::this_thread_block(memory);
    auto whole = cg::tiled_partition<128>(block);
    cg::thread_block_tile<64> half = cg::tiled_partition<64>(whole);
    p.note(int(cg::tiled_partition<16>(half).meta_group_rank()));
    if (half.meta_group_rank() == 0)
        collectives(p, half);
    else
        p.note(cg::reduce(half, p.random(), cg::bit_xor<unsigned>()));
    block.sync();
    collectives(p, whole);
}
