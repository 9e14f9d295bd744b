// A block's sum of several floats for each thread adds a thread's own in CUB's order.
#include <cub/cub.cuh>
template <int count> __device__ void sum_items(unsigned *out)
{
    using Reduce = cub::BlockReduce<float, 128>;
    __shared__ typename Reduce::TempStorage storage;
    float items[count];
    for (int i = 0; i < count; i++)
        items[i] = (i % 2 ? -1000.0f : 1000.0f) / ((threadIdx.x * 37 + i * i) % 23 + 3);
    float sum = Reduce(storage).Sum(items);
    if (threadIdx.x == 0)
        out[count] = __float_as_uint(sum);
}
extern "C" __global__ void probe(unsigned *out)
{
    sum_items<3>(out), sum_items<4>(out), sum_items<7>(out), sum_items<8>(out);
}
