// CUB's merge sorts, ranks and histograms.
#include <cub/cub.cuh>

#include "probe.cuh"

struct ByTens {
    INLINE bool operator()(int a, int b) const { return a / 10 < b / 10; }
};

static INLINE void draw(Probe &p, int (&items)[3], int limit)
{
    for (int &item : items)
        item = p.random() % limit;
}

static INLINE void merge(Probe &p)
{
    using Block = cub::BlockMergeSort<int, THREADS, 3, float>;
    using Warp = cub::WarpMergeSort<int, 3, 16>;
    __shared__ Block::TempStorage block;
    __shared__ Warp::TempStorage warps[THREADS / 16];
    int keys[3];
    float values[3] = {p.real(), p.real(), p.real()};
    draw(p, keys, 500);
    Block(block).StableSort(keys, values, ByTens(), 301, 9999);
    for (int i = 0; i < 3 && 3 * p.thread + i < 301; i++)
        p.note(keys[i]), p.note(values[i]);
    draw(p, keys, 200);
    Warp(warps[p.thread / 16]).StableSort(keys, ByTens());
    p.note(keys[0]), p.note(keys[2]);
}

template <int bits, bool descending> static INLINE void rank(Probe &p)
{
    using Rank = cub::BlockRadixRank<THREADS, bits, descending>;
    __shared__ typename Rank::TempStorage storage;
    unsigned keys[2] = {p.random(), p.random()};
    int ranks[2], before[Rank::BINS_TRACKED_PER_THREAD] = {};
    Rank(storage).RankKeys(keys, ranks, cub::BFEDigitExtractor<unsigned>(7, bits), before);
    p.note(ranks[0]), p.note(ranks[1]), p.note(before[0]);
}

template <cub::BlockHistogramAlgorithm algorithm> static INLINE void histogram(Probe &p)
{
    using Histogram = cub::BlockHistogram<int, THREADS, 3, 150, algorithm>;
    __shared__ typename Histogram::TempStorage storage;
    __shared__ unsigned counts[150];
    int items[3];
    draw(p, items, 150);
    Histogram(storage).Histogram(items, counts);
    __syncthreads();
    draw(p, items, 20);
    Histogram(storage).Composite(items, counts);
    __syncthreads();
    p.note(counts[p.thread]), p.note(counts[149 - p.thread]);
}

static INLINE void exercise(Probe &p)
{
    merge(p);
    rank<3, false>(p);
    rank<4, true>(p);
    histogram<cub::BLOCK_HISTO_SORT>(p);
    histogram<cub::BLOCK_HISTO_ATOMIC>(p);
    __syncthreads();
}
