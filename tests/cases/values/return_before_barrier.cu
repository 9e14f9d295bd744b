// Threads that have returned, be they a whole warp or part of one, do not hold up a barrier.
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ unsigned values[128];
    unsigned t = threadIdx.x, count = 83 + out[t];
    if (t >= count)
        return;
    values[t] = t * t;
    __syncthreads();
    out[t] = values[count - 1 - t];
}
