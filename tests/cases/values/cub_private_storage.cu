// Collectives that are built without a storage each have their own, so they need no barrier
// between.
#include <cub/cub.cuh>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, before;
    cub::BlockScan<unsigned, 128, cub::BLOCK_SCAN_WARP_SCANS>().ExclusiveSum(t + out[t], before);
    unsigned total = cub::BlockReduce<unsigned, 128>().Sum(t * t);
    out[t] = t == 0 ? total : before;
}
