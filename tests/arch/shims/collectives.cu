// Collectives against serial arithmetic. Each thread stores a bit for each check that holds.
#include <cooperative_groups/reduce.h>
#include <cub/cub.cuh>
#include <cuda/atomic>

namespace cg = cooperative_groups;

__device__ int operand(int thread)
{
    return thread * 37 % 101;
}

__device__ int sum(int from, int to)
{
    int total = 0;
    for (int thread = from; thread < to; thread++)
        total += operand(thread);
    return total;
}

struct Checks {
    int thread;
    unsigned passed;

    __device__ void expect(bool holds) { passed = passed << 1 | holds; }
};

template <int width, int apart> __device__ void logical_warps(Checks &c)
{
    int own = c.thread % apart, start = c.thread - own, value = operand(c.thread), before, total;
    unsigned mask = cub::WarpMask<width>(cub::LaneId() / apart);
    bool is_member = own < width;
    c.expect(__popc(mask) == width && (mask >> c.thread % 32 & 1) == is_member);
    int reduced = cub::WarpReduce<int, width>().Sum(value);
    c.expect(own != 0 || reduced == sum(start, start + width));
    cub::WarpScan<int, width>().ExclusiveScan(value, before, 5, cub::Sum(), total);
    c.expect(!is_member || before == 5 + sum(start, c.thread));
    c.expect(total == sum(start, start + width));
    c.expect(cub::ShuffleIndex<width>(value, 3, mask) == operand(start + 3));
    c.expect(cub::ShuffleUp<width>(value, 2, 1, mask) == operand(c.thread - (own >= 3 ? 2 : 0)));
    c.expect(cub::ShuffleDown<width>(value, 2, 6, mask) == operand(c.thread + (own <= 4 ? 2 : 0)));
}

__device__ void tiles(Checks &c)
{
    __shared__ int tile[256];
    int items[2] = {2 * c.thread, 2 * c.thread + 1};
    cub::StoreDirectBlocked(c.thread, tile, items);
    __syncthreads();
    cub::LoadDirectStriped<128>(c.thread, tile, items, 200, -1);
    c.expect(items[0] == c.thread && items[1] == (c.thread < 72 ? c.thread + 128 : -1));
}

__device__ void raking(Checks &c)
{
    using Layout = cub::BlockRakingLayout<int, 128>;
    __shared__ Layout::TempStorage grid;
    *Layout::PlacementPtr(grid, c.thread) = operand(c.thread);
    __syncthreads();
    int raker = c.thread % Layout::RAKING_THREADS, total = 0;
    for (int i = 0; i < Layout::SEGMENT_LENGTH; i++)
        total += Layout::RakingPtr(grid, raker)[i];
    c.expect(total == sum(4 * raker, 4 * raker + 4));
}

__device__ void iterators(Checks &c)
{
    auto convert = [](int thread) { return operand(thread); };
    using Counting = cub::CountingInputIterator<int>;
    cub::TransformInputIterator<int, decltype(convert), Counting> operands(Counting(4), convert);
    c.expect((++operands + 3)[c.thread] == operand(c.thread + 8) && *(operands - 1) == operand(4));
    c.expect(cub::ConstantInputIterator<int>(7)[c.thread] == 7);
}

__device__ void updates(Checks &c)
{
    __shared__ int counters[16], totals[16];
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    int number = c.thread / 8, value = operand(c.thread), all = sum(8 * number, 8 * number + 8);
    int before = sum(8 * number, c.thread);
    cuda::atomic_ref<int, cuda::thread_scope_block> counter(counters[number]);
    cg::reduce_store_async(tile, counter, value, cg::plus<int>());
    cg::reduce_store_async(tile, totals + number, value, cg::plus<int>());
    __syncthreads();
    c.expect(cg::exclusive_scan_update(tile, counter, value) == all + before);
    c.expect(cg::inclusive_scan_update(tile, counter, value) == 2 * all + before + value);
    cg::reduce_update_async(tile, counter, value, cg::plus<int>());
    __syncthreads();
    c.expect(counter == 4 * all && totals[number] == all);
    c.expect(cg::this_grid().thread_index().x == c.thread &&
             cg::this_grid().dim_threads().x == 128);
}

static_assert(cub::Log2<1>::VALUE == 0 && cub::Log2<32>::VALUE == 5 && cub::Log2<33>::VALUE == 6);

extern "C" __global__ void probe(unsigned *out)
{
    Checks c = {cub::RowMajorTid(128, 1, 1), 0};
    logical_warps<8, 8>(c);
    logical_warps<24, 32>(c);
    logical_warps<32, 32>(c);
    tiles(c);
    raking(c);
    iterators(c);
    updates(c);
    out[threadIdx.x] = c.passed;
}
