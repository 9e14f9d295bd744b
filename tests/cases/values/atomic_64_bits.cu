// 64-bit atomics carry into the high word, and compare as signed or unsigned by their type.
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ unsigned long long sum, most;
    __shared__ long long least;
    unsigned t = threadIdx.x;
    long long value = (t + out[t] - 50ll) * 0x12345678;
    if (t == 0)
        sum = most = least = 0;
    __syncthreads();
    atomicAdd(&sum, value);
    atomicMax(&most, (unsigned long long)value);
    atomicMin(&least, value);
    __syncthreads();
    out[t] = (t % 3 == 0 ? sum : t % 3 == 1 ? most : least) >> t % 2 * 32;
}
