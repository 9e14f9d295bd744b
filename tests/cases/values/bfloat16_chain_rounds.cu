// Each operator on bfloat16s rounds to bfloat16, so a small addend is lost.
#include <cuda_bf16.h>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    nv_bfloat16 a = 1 + (t + out[t]) / 128.0f, b = 100.0f + t, c = 0.3f;
    nv_bfloat16 sum = a + b + c - b, product = a * b * c;
    out[t] = __bfloat16_as_ushort(sum) << 16 | __bfloat16_as_ushort(product);
}
