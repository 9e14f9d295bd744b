// Each operator on halves rounds to half, and a quotient is not kept as a float.
#include <cuda_fp16.h>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    half a = 1 + (t + out[t]) / 128.0f, b = 1000 + t, c = 0.3f;
    half sum = a + b + c - b, quotient = b / a / half(3);
    out[t] = __half_as_ushort(sum) << 16 | __half_as_ushort(quotient);
}
