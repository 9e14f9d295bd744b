// Two block scans follow one another on one storage, which CUB's default algorithm allows.
#include <cub/cub.cuh>
extern "C" __global__ void probe(unsigned *out)
{
    using Scan = cub::BlockScan<unsigned, 128>;
    __shared__ Scan::TempStorage storage;
    unsigned t = threadIdx.x, first, second;
    Scan(storage).ExclusiveSum(t + out[t], first);
    Scan(storage).InclusiveSum(t % 3, second);
    out[t] = first << 16 | second;
}
