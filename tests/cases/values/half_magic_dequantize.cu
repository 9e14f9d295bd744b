// Four-bit weights become halves by a mask into 1024's mantissa and one subtraction.
#include <cuda_fp16.h>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, weights = (t + out[t]) * 0x9e3779b9;
    unsigned low = (weights & 0x000f000f) | 0x64006400, high = (weights & 0x00f000f0) | 0x64006400;
    const unsigned bias = 0x64086408, sixteenth = 0x2c002c00, minus_72 = 0xd480d480;
    half2 first = __hsub2(*(half2 *)&low, *(const half2 *)&bias);
    half2 second = __hfma2(*(half2 *)&high, *(const half2 *)&sixteenth, *(const half2 *)&minus_72);
    *(half2 *)(out + t) = __hfma2(first, __float2half2_rn(16), second);
}
