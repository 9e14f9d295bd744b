// thrust::complex divides numbers whose squares would overflow a float.
#include <thrust/complex.h>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x + out[threadIdx.x];
    float scale = t % 2 ? 0x1p80f : 1;
    thrust::complex<float> a(t * scale, 3 * scale), b(2 * scale, -2 * scale), quotient = a / b;
    out[t] = int(quotient.real() * 4) * 65536 + int(quotient.imag() * 4) +
             int(thrust::abs(b) / scale) * 256;
}
