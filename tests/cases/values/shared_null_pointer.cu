// A pointer to the start of shared memory is not null, and a null one stays null when it is chosen.
__device__ unsigned read_or(const unsigned *value, unsigned otherwise)
{
    return value ? *value : otherwise;
}
extern "C" __global__ void probe(unsigned *out)
{
    extern __shared__ unsigned values[];
    unsigned t = threadIdx.x;
    values[t] = t + 500;
    __syncthreads();
    const unsigned *chosen = t % 3 == out[t] ? values + t / 8 : nullptr;
    out[t] = read_or(chosen, 7) + (chosen ? __isShared(chosen) << 16 : 0);
}
