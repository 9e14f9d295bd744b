// A block of 100 threads, which leaves its last warp partly empty, is scanned and summed by raking.
#include <cub/cub.cuh>
extern "C" __global__ void probe(unsigned *out)
{
    using Scan = cub::BlockScan<float, 100, cub::BLOCK_SCAN_WARP_SCANS>;
    using Reduce = cub::BlockReduce<float, 100, cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>;
    __shared__ Scan::TempStorage scan;
    __shared__ Reduce::TempStorage reduce;
    unsigned t = threadIdx.x;
    if (t >= 100)
        return;
    float value = 1.0f / (t + out[t] + 3), before, total;
    Scan(scan).ExclusiveSum(value, before, total);
    float sum = Reduce(reduce).Sum(before);
    out[t] = __float_as_uint(t == 0 ? sum : before) + 17 * __float_as_uint(total);
}
