// Atomic sums of floats and doubles, in global and shared memory, return the value before.
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ double total;
    __shared__ float own[128];
    unsigned t = threadIdx.x;
    if (t == 0)
        total = 0;
    own[t] = 0.5f;
    __syncthreads();
    atomicAdd(&total, t * 0.125);
    float old = atomicAdd(own + t, t);
    __syncthreads();
    atomicAdd((float *)out + t / 2, old + own[t] + float(total));
}
