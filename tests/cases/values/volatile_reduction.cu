// The last warp of a tree reduction goes on through a volatile pointer, with no barrier.
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ unsigned sums[128];
    unsigned t = threadIdx.x;
    sums[t] = t * t + out[t];
    __syncthreads();
    if (t < 64)
        sums[t] += sums[t + 64];
    __syncthreads();
    if (t < 32) {
        volatile unsigned *shared = sums;
        for (int step = 32; step; step /= 2)
            shared[t] += shared[t + step];
    }
    __syncthreads();
    out[t] = sums[0];
}
