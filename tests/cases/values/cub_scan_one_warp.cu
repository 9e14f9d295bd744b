// A scan for a block of 32 threads holds no barrier, so the first warp of a larger block may call
// it.
#include <cub/cub.cuh>
extern "C" __global__ void probe(unsigned *out)
{
    using Scan = cub::BlockScan<unsigned, 32>;
    __shared__ Scan::TempStorage storage;
    __shared__ unsigned offsets[32];
    unsigned t = threadIdx.x;
    if (t < 32) {
        unsigned offset, total;
        Scan(storage).ExclusiveSum(t + out[t] + 1, offset, total);
        offsets[t] = total << 16 | offset;
    }
    __syncthreads();
    out[t] = offsets[t / 4];
}
