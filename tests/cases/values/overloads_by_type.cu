// abs, pow, round and their std:: forms choose a float, double or integer form as in CUDA.
#include <cmath>
#include <cstdlib>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    float x = (t + out[t]) * -0.75f;
    long long wide = t * -0x100000001ll;
    unsigned sizes = sizeof(abs(x)) + sizeof(std::pow(x, 2)) * 2 + sizeof(sqrt(t)) * 4 +
                     sizeof(fma(x, x, 1)) * 8 + sizeof(max(x, 1.0)) * 16 +
                     sizeof(std::round(x)) * 32 + sizeof(ldexp(x, 2)) * 64;
    out[t] = sizes << 20 ^ unsigned(abs(x) * 4) ^ unsigned(abs(wide) >> 32) << 10 ^
             int(std::round(x)) * 3;
}
