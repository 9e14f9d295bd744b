// The barriers that count and vote still work after the block's first two warps have returned.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    unsigned before = __syncthreads_count(t % 2);
    if (t < 64 + out[t])
        return;
    unsigned count = __syncthreads_count(t % 3 == 0);
    out[t] = before << 16 | count << 8 | (__syncthreads_or(t == 70) != 0);
}
