// Every extern __shared__ array starts at the same address, whatever its name and type.
template <class Value> __device__ Value *shared_memory()
{
    extern __shared__ __align__(16) unsigned char bytes[];
    return (Value *)bytes;
}
extern __shared__ unsigned first[];
extern __shared__ unsigned second[];
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ char flag;
    unsigned t = threadIdx.x;
    flag = 1 + out[t];
    first[t] = t;
    __syncthreads();
    second[127 - t] += 1000;
    __syncthreads();
    out[t] = shared_memory<uint2>()[t / 2].y + first[t] * flag;
}
