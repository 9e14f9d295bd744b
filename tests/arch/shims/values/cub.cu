// CUB's collectives for a warp and a block.
#include <cub/cub.cuh>

#include "probe.cuh"

struct Larger {
    INLINE int operator()(int a, int b) const { return a > b ? a : b; }
};

template <int width> static INLINE void warp(Probe &p)
{
    __shared__ typename cub::WarpReduce<float, width>::TempStorage reduce[THREADS / width];
    __shared__ typename cub::WarpScan<int, width>::TempStorage scan[THREADS / width];
    int own = p.thread / width, value = p.random() % 1000, prefix, total;
    float sum = cub::WarpReduce<float, width>(reduce[own]).Sum(value / 7.0f);
    p.note(p.thread % width ? 0 : sum);
    cub::WarpScan<int, width>(scan[own]).ExclusiveSum(value, prefix, total);
    p.note(prefix), p.note(total);
    cub::WarpScan<int, width>(scan[own]).InclusiveScan(value, prefix, Larger());
    p.note(prefix);
}

static INLINE void reduce(Probe &p, int (&items)[3])
{
    using Pair = cub::KeyValuePair<int, int>;
    __shared__ cub::BlockReduce<float, THREADS>::TempStorage reals;
    __shared__ cub::BlockReduce<int, THREADS>::TempStorage integers[2];
    __shared__ cub::BlockReduce<Pair, THREADS>::TempStorage pairs;
    float sum = cub::BlockReduce<float, THREADS>(reals).Sum(items[0] / 7.0f);
    int some = cub::BlockReduce<int, THREADS>(integers[0]).Reduce(items[1], Larger(), 45);
    int all = cub::BlockReduce<int, THREADS>(integers[1]).Sum(items);
    Pair best =
        cub::BlockReduce<Pair, THREADS>(pairs).Reduce(Pair(p.thread, items[2] % 40), cub::ArgMax());
    bool first = p.thread == 0;
    p.note(first ? sum : 0), p.note(first * some), p.note(first * all), p.note(first * best.key);
}

static INLINE void scan(Probe &p, int (&items)[3])
{
    using Scan = cub::BlockScan<int, THREADS>;
    __shared__ Scan::TempStorage storage[3];
    int prefix, total;
    Scan(storage[0]).InclusiveSum(items[0], prefix, total);
    p.note(prefix), p.note(total);
    Scan(storage[1]).ExclusiveScan(items[1], prefix, 500, Larger());
    p.note(prefix);
    Scan(storage[2]).ExclusiveSum(items, items, total);
    p.note(items[0]), p.note(items[2]), p.note(total);
}

struct Running {
    int total;
    INLINE int operator()(int block) { return (total += block) - block; }
};

static INLINE void scan_in_tiles(Probe &p, int (&items)[3])
{
    using Scan = cub::BlockScan<int, THREADS>;
    __shared__ Scan::TempStorage storage[3];
    Running running = {11};
    int prefix;
    Scan(storage[0]).InclusiveScan(items, items, Larger(), running);
    Scan(storage[1]).ExclusiveSum(items[1], prefix, running);
    p.note(items[2]), p.note(prefix);
    Scan(storage[2]).ExclusiveScan(items[0], prefix, Larger(), running);
    p.note(prefix);
}

static INLINE void sort(Probe &p)
{
    using Sort = cub::BlockRadixSort<float, THREADS, 2, int>;
    using SortKeys = cub::BlockRadixSort<int, THREADS, 2>;
    using Exchange = cub::BlockExchange<int, THREADS, 2>;
    __shared__ Sort::TempStorage pairs;
    __shared__ SortKeys::TempStorage keys[2];
    __shared__ Exchange::TempStorage exchange[2];
    float reals[2] = {int(p.random() % 41) - 20.0f, p.random() % 2 ? -0.0f : p.random() / -9.0f};
    int values[2] = {int(p.random()), int(p.random())};
    Sort(pairs).SortDescendingBlockedToStriped(reals, values);
    p.note(reals[1]), p.note(values[0]);
    SortKeys(keys[0]).Sort(values);
    p.note(values[1]);
    Exchange(exchange[0]).BlockedToStriped(values, values);
    SortKeys(keys[1]).SortDescending(values, 3, 8);
    Exchange(exchange[1]).StripedToBlocked(values, values);
    p.note(values[0]);
}

static INLINE void exercise(Probe &p)
{
    using Store = cub::BlockStore<int, THREADS, 3, cub::BLOCK_STORE_STRIPED>;
    using Load = cub::BlockLoad<int, THREADS, 3, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    __shared__ Store::TempStorage store;
    __shared__ Load::TempStorage load;
    __shared__ int tile[3 * THREADS];
    int items[3] = {int(p.random() % 1000), int(p.random() % 1000), int(p.random() % 1000)};
    Store(store).Store(tile, items);
    __syncthreads();
    Load(load).Load(tile, items, 370, -1);
    p.note(items[1]);
    warp<32>(p);
    warp<8>(p);
    reduce(p, items);
    scan(p, items);
    scan_in_tiles(p, items);
    sort(p);

    using WarpLoad = cub::WarpLoad<int, 3, cub::WARP_LOAD_STRIPED, 16>;
    __shared__ WarpLoad::TempStorage warp_load;
    WarpLoad(warp_load).Load(tile, items, 40, -1);
    p.note(items[2]);
    __syncthreads();
}
