// cuCabsf rounds as CUDA's does, and does not overflow for a large number.
#include <cuComplex.h>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x + out[threadIdx.x];
    float scale = t % 4 ? 1 : 1e30f;
    out[t] = __float_as_uint(cuCabsf(make_cuFloatComplex(t % 11 * scale, t / 3 * -scale)));
}
