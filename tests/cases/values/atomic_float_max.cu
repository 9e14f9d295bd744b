// A source defines a float's atomicMax by compare-and-swap, and its minimum by integer atomics.
__device__ float atomicMax(float *address, float value)
{
    int old = __float_as_int(*address), assumed;
    do {
        assumed = old;
        old = atomicCAS((int *)address, assumed, __float_as_int(fmaxf(value, __int_as_float(old))));
    } while (old != assumed);
    return __int_as_float(old);
}
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ float most[4], least[4];
    unsigned t = threadIdx.x;
    float value = (t * 37 + out[t]) % 101 - 40.0f * (t % 4);
    if (t < 4)
        most[t] = -INFINITY, least[t] = INFINITY;
    __syncthreads();
    atomicMax(most + t % 4, value);
    if (value >= 0)
        atomicMin((int *)least + t % 4, __float_as_int(value));
    else
        atomicMax((unsigned *)least + t % 4, __float_as_uint(value));
    __syncthreads();
    out[t] = __float_as_uint(t & 4 ? most[t % 4] : least[t % 4]);
}
