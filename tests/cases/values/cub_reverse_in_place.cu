// The barrier in a transposing store keeps it behind the whole block's loads of the same memory.
#include <cub/cub.cuh>
extern "C" __global__ void probe(unsigned *out)
{
    using Store = cub::BlockStore<unsigned, 128, 1, cub::BLOCK_STORE_TRANSPOSE>;
    __shared__ Store::TempStorage storage;
    unsigned t = threadIdx.x;
    out[t] = t * t + 1;
    __syncthreads();
    unsigned items[] = {out[127 - t]};
    Store(storage).Store(out, items);
}
