// A float is clamped to 32 bits and then cut to a char or a short. A NaN gives 0 only in 32 bits.
template <class Real> __device__ unsigned cast(Real x, unsigned kind)
{
    switch (kind) {
    case 0: return (signed char)x;
    case 1: return (unsigned char)x;
    case 2: return (short)x;
    case 3: return (unsigned short)x;
    case 4: return (int)x;
    case 5: return (unsigned)x;
    case 6: return (long long)x >> 32 ^ (long long)x;
    default: return (unsigned long long)x >> 32 ^ (unsigned long long)x;
    }
}

extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    __shared__ float numbers[8];
    numbers[0] = 128, numbers[1] = 300.5f, numbers[2] = -3.5f, numbers[3] = -200;
    numbers[4] = 40000, numbers[5] = 70000, numbers[6] = -5e9f, numbers[7] = 3e19f;
    __syncthreads();
    float x = numbers[t / 8 % 8], nan = __uint_as_float(0x7fc00000 + out[t]);
    if (t < 64)
        out[t] = cast(x, t % 8) + 3 * cast(nan, t % 8);
    else
        out[t] = cast(double(x), t % 8) + 3 * cast(double(nan), t % 8);
}
