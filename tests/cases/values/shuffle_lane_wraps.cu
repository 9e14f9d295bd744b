// A shuffle takes a negative or large source lane modulo its width.
extern "C" __global__ void probe(unsigned *out)
{
    int t = threadIdx.x + out[threadIdx.x];
    out[t] = __shfl_sync(~0u, t, t - 1) | __shfl_sync(~0u, t, -3, 8) << 8 |
             __shfl_sync(~0u, t, t + 45, 16) << 16 | __shfl_sync(~0u, t, 1000, 1) << 24;
}
