// CUB's reductions of a warp's segments, and its scan that gives both results.
#include <cub/cub.cuh>

#include "probe.cuh"

template <int width> static INLINE void warp(Probe &p)
{
    using Reduce = cub::WarpReduce<float, width>;
    using Scan = cub::WarpScan<int, width>;
    __shared__ typename Reduce::TempStorage reduce[THREADS / width];
    __shared__ typename Scan::TempStorage scan[THREADS / width];
    int own = p.thread / width, value = p.random() % 1000, flag = p.random() % 5 == 0;
    bool is_first = p.thread % width == 0, follows_flag = __shfl_up_sync(~0u, flag, 1);
    float from_head = Reduce(reduce[own]).HeadSegmentedSum(value / 7.0f, flag);
    float to_tail = Reduce(reduce[own]).TailSegmentedSum(value / 7.0f, flag);
    p.note(is_first || flag ? from_head : 0), p.note(is_first || follows_flag ? to_tail : 0);

    auto add = [](int a, int b) { return a + b; };
    int inclusive, exclusive;
    Scan(scan[own]).Scan(value, inclusive, exclusive, add);
    p.note(inclusive), p.note(is_first ? 0 : exclusive);
    Scan(scan[own]).Scan(value, inclusive, exclusive, 17, add);
    p.note(inclusive), p.note(exclusive);
}

static INLINE void exercise(Probe &p)
{
    warp<32>(p);
    warp<8>(p);
}
