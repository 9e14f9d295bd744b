// A partial tile is loaded with no padding, scanned with its unset items, and stored in part.
#include <cub/cub.cuh>
extern "C" __global__ void probe(unsigned *out)
{
    using Load = cub::BlockLoad<unsigned, 128, 2>;
    using Scan = cub::BlockScan<unsigned, 128>;
    using Store = cub::BlockStore<unsigned, 128, 2>;
    __shared__ Load::TempStorage load;
    __shared__ Scan::TempStorage scan;
    __shared__ Store::TempStorage store;
    unsigned t = threadIdx.x, valid = 101 + out[t], items[2];
    out[t] = t * t;
    __syncthreads();
    Load(load).Load(out, items, valid);
    Scan(scan).InclusiveSum(items, items);
    Store(store).Store(out, items, valid);
}
