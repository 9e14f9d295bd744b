// A recursive function goes to a different depth in each thread.
__device__ unsigned paths(unsigned steps)
{
    return steps < 2 ? 1 : paths(steps - 1) * 3 ^ paths(steps - 2);
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    if (t < 32)
        out[t] = paths(t % 6 + out[t]);
}
