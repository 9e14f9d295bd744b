// A function's __shared__ variable is one for all of its calls, and one for each instance of a
// template.
template <int id> __device__ unsigned &counter()
{
    static __shared__ unsigned count;
    return count;
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    if (t == 0)
        counter<0>() = 5, counter<1>() = 7;
    __syncthreads();
    atomicAdd(&counter<0>(), t);
    atomicAdd(t % 4 ? &counter<0>() : &counter<1>(), 1);
    __syncthreads();
    out[t] = counter<0>() << 16 | counter<1>();
}
