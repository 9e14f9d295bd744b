// Each of CUB's algorithms for a block's sum adds floats in an order of its own.
#include <cub/cub.cuh>
template <cub::BlockReduceAlgorithm algorithm> __device__ void sums(unsigned *out, float value)
{
    using Reduce = cub::BlockReduce<float, 128, algorithm>;
    __shared__ typename Reduce::TempStorage storage;
    float all = Reduce(storage).Sum(value);
    __syncthreads();
    float some = Reduce(storage).Sum(value, 77);
    if (threadIdx.x == 0)
        out[0] = __float_as_uint(all), out[1] = __float_as_uint(some);
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    float value = (t % 2 ? -1000.0f : 1000.0f) / (t * 37 % 11 + 3);
    sums<cub::BLOCK_REDUCE_WARP_REDUCTIONS>(out, value);
    sums<cub::BLOCK_REDUCE_RAKING>(out + 2, value);
    sums<cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>(out + 4, value);
}
