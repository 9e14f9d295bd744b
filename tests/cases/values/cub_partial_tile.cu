// A tile that runs past the data is padded when it is loaded, and cut short when it is stored.
#include <cub/cub.cuh>
extern "C" __global__ void probe(unsigned *out)
{
    using Load = cub::BlockLoad<int, 128, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Store = cub::BlockStore<int, 128, 2, cub::BLOCK_STORE_TRANSPOSE>;
    __shared__ Load::TempStorage load;
    __shared__ Store::TempStorage store;
    __shared__ short data[128];
    int t = threadIdx.x, items[2];
    data[t] = 50 - t;
    __syncthreads();
    Load(load).Load(data, items, 91, -7);
    items[0] += items[1] * 256;
    Store(store).Store((int *)out, items, 101);
}
