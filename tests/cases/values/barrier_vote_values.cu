// __syncthreads_and and __syncthreads_or return exactly 1 for true, whatever the predicates are.
extern "C" __global__ void probe(unsigned *out)
{
    int t = threadIdx.x + out[threadIdx.x];
    out[t] = __syncthreads_and(2 << t % 4) * 256 + __syncthreads_or(t & 12);
}
