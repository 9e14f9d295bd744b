// A function with __restrict__ pointers is called in place, each thread on its own element.
__device__ void scale(unsigned *__restrict__ to, const unsigned *__restrict__ from, unsigned i)
{
    to[i] = from[i] * 3 + i;
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    out[t] = t + 1;
    __syncthreads();
    scale(out, out, 127 - t);
    __syncthreads();
    scale(out, out, t);
}
