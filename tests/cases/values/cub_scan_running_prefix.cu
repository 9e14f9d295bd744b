// A callback carries a scan of floats from one tile to the next, under each algorithm.
#include <cub/cub.cuh>
struct RunningTotal {
    float total;
    __device__ float operator()(float tile)
    {
        float before = total;
        total += tile;
        return before;
    }
};
template <cub::BlockScanAlgorithm algorithm> __device__ unsigned scan_tiles(unsigned t)
{
    using Scan = cub::BlockScan<float, 128, algorithm>;
    __shared__ typename Scan::TempStorage storage;
    RunningTotal running = {0.7f};
    float inclusive, exclusive;
    Scan(storage).InclusiveSum(1.0f / (t + 3), inclusive, running);
    __syncthreads();
    Scan(storage).ExclusiveSum(1.0f / (t + 9), exclusive, running);
    return __float_as_uint(inclusive) + 17 * __float_as_uint(exclusive);
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x + out[threadIdx.x];
    out[t] =
        scan_tiles<cub::BLOCK_SCAN_RAKING>(t) + 289 * scan_tiles<cub::BLOCK_SCAN_WARP_SCANS>(t);
}
