// A strided loop holds a barrier, and some warps leave it for good a round before the others.
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ unsigned tile[128];
    unsigned t = threadIdx.x, count = 256 + 96 + out[t], sum = 0;
    for (unsigned i = t; i < count; i += blockDim.x) {
        tile[t] = i * i;
        __syncthreads();
        sum += tile[(t + 50) % 96];
        __syncthreads();
    }
    out[t] = sum;
}
