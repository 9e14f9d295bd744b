// CUB's exchanges and shuffles, and its functions for one thread.
#include <cub/block/block_shuffle.cuh>
#include <cub/cub.cuh>

#include "probe.cuh"

static INLINE void note_all(Probe &p, int (&items)[3])
{
    p.note(items[0]), p.note(items[1]), p.note(items[2]);
    __syncthreads();
}

static INLINE void exchange(Probe &p, int (&items)[3])
{
    using Block = cub::BlockExchange<int, THREADS, 3>;
    using Warp = cub::WarpExchange<int, 3, 8>;
    __shared__ Block::TempStorage block;
    __shared__ Warp::TempStorage warps[THREADS / 8];
    Block(block).BlockedToWarpStriped(items, items), note_all(p, items);
    Warp(warps[p.thread / 8]).BlockedToStriped(items, items), note_all(p, items);
    Block(block).WarpStripedToBlocked(items, items), note_all(p, items);
    int ranks[3] = {THREADS - 1 - int(p.thread), -1, -1};
    int gathered[3];
    Block(block).ScatterToStripedGuarded(items, gathered, ranks);
    p.note(gathered[0]);
}

static INLINE void shuffle(Probe &p, int (&items)[3])
{
    using Shuffle = cub::BlockShuffle<int, THREADS>;
    __shared__ Shuffle::TempStorage storage;
    Shuffle(storage).Offset(items[0], items[1], -5), note_all(p, items);
    Shuffle(storage).Rotate(items[1], items[2], 37), note_all(p, items);
    Shuffle(storage).Up(items, items), note_all(p, items);
    int first;
    Shuffle(storage).Down(items, items, first), p.note(first), note_all(p, items);
}

__device__ int tile[3 * THREADS];

static INLINE void one_thread(Probe &p, int (&items)[3])
{
    cub::StoreDirectWarpStriped(p.thread, tile, items);
    __syncthreads();
    cub::LoadDirectWarpStriped(THREADS - 1 - p.thread, tile, items, 333, -1), note_all(p, items);
    cub::ThreadStore<cub::STORE_CG>(tile + p.thread, int(p.thread / 3));
    __syncthreads();
    p.note(cub::ThreadLoad<cub::LOAD_CG>((int2 *)tile + p.thread / 2).y);
    p.note(cub::CacheModifiedInputIterator<cub::LOAD_CS, int>(tile)[p.thread ^ 9]);
    auto pair = cub::ArgIndexInputIterator<int *, int>(tile)[p.thread ^ 5];
    p.note(pair.key), p.note(pair.value);
    int wanted = p.random() % 50;
    p.note(cub::LowerBound(tile, THREADS, wanted)), p.note(cub::UpperBound(tile, THREADS, wanted));
    __syncthreads();
}

static INLINE void exercise(Probe &p)
{
    int items[3] = {int(p.random()), int(p.random()), int(p.random())};
    exchange(p, items);
    shuffle(p, items);
    one_thread(p, items);
}
