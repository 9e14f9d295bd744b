// From sm_80 on, every lane receives a whole warp's sum of ints.
#include <cub/cub.cuh>
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ cub::WarpReduce<int>::TempStorage storage[4];
    unsigned t = threadIdx.x;
    out[t] = cub::WarpReduce<int>(storage[t / 32]).Sum(int(t + out[t]));
}
