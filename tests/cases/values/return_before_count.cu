// A warp that has returned takes no part in a barrier's count or vote.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    if (t / 32 == 1 + out[t])
        return;
    unsigned count = __syncthreads_count(t % 3 == 0);
    out[t] = count * 16 + (__syncthreads_and(t / 32 != 1) != 0);
}
