// A block scan of floats adds in the order of CUB's default algorithm, so its sums round alike.
#include <cub/cub.cuh>
extern "C" __global__ void probe(unsigned *out)
{
    using Scan = cub::BlockScan<float, 128>;
    __shared__ Scan::TempStorage storage;
    unsigned t = threadIdx.x;
    float value = 1.0f / (t + out[t] + 3), inclusive, exclusive, total;
    Scan(storage).InclusiveSum(value, inclusive, total);
    __syncthreads();
    Scan(storage).ExclusiveScan(value, exclusive, 0.3f, [](float a, float b) { return a + b; });
    out[t] =
        __float_as_uint(inclusive) + 17 * __float_as_uint(exclusive) + 289 * __float_as_uint(total);
}
