// cuda::maximum and cuda::minimum of a named type convert their operands to it first.
#include <cuda/functional>
extern "C" __global__ void probe(unsigned *out)
{
    int t = threadIdx.x + out[threadIdx.x];
    out[t] = cuda::maximum<int>()(t - 64, 5u) + 256 * cuda::minimum<unsigned char>()(t * 3, 200);
}
