// A scan of several floats for each thread, as sampling kernels make, adds in CUB's order.
#include <cub/cub.cuh>
extern "C" __global__ void probe(unsigned *out)
{
    using Scan = cub::BlockScan<float, 128, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ Scan::TempStorage storage;
    unsigned t = threadIdx.x, hash = 0;
    float items[4], total;
    for (int i = 0; i < 4; i++)
        items[i] = 1.0f / (4 * t + i + out[t] + 3);
    Scan(storage).InclusiveSum(items, items, total);
    for (float item : items)
        hash = hash * 17 + __float_as_uint(item);
    out[t] = hash * 17 + __float_as_uint(total);
}
