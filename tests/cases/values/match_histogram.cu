// Lanes with one key find each other, sum under that mask, and leave the atomic to their leader.
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ unsigned bins[8];
    unsigned t = threadIdx.x, key = (t * t + out[t]) % 7;
    if (t < 8)
        bins[t] = 0;
    __syncthreads();
    unsigned peers = __match_any_sync(~0u, key * 0x100000000ull);
    unsigned sum = __reduce_add_sync(peers, t);
    if (t % 32 == __ffs(peers) - 1)
        atomicAdd(bins + key, sum);
    __syncthreads();
    out[t] = peers ^ bins[t % 8];
}
