// Threads past the end of the data leave their value unset, and CUB is told how many are valid.
#include <cub/cub.cuh>
extern "C" __global__ void probe(unsigned *out)
{
    using Reduce = cub::BlockReduce<unsigned, 128>;
    __shared__ Reduce::TempStorage storage;
    unsigned t = threadIdx.x, valid = 75 + out[t], value;
    if (t < valid)
        value = atomicAdd(out + t, 1000) + t;
    unsigned sum = Reduce(storage).Sum(value, valid);
    if (t == 0)
        out[0] = sum;
}
