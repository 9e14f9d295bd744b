// Each lane shuffles from the first or the last lane, and which of the two differs between lanes.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    out[t] = __shfl_sync(~0u, t + 100, t % 32 == 0 ? 31 : 0) << 8 |
             __shfl_sync(~0u, t, t & 1 ? 0 : -1);
}
