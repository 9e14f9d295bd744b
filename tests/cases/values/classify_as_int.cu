// isinf, isnan, isfinite and signbit give 1 for true, also for a negative number.
#include <cmath>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    float x = (t % 3 - 1.0f) / (out[t] + t / 3 % 2);
    double wide = x;
    out[t] = isinf(x) + 4 * isnan(x) + 16 * isfinite(x) + 64 * (x == x && signbit(x)) +
             256 * std::isinf(wide) + 1024 * std::isnan(wide) + 4096 * isinf(wide);
}
