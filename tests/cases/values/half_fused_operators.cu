// a * b + c in halves, or in pairs of them, is fused into one rounding.
#include <cuda_fp16.h>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    half a = 1 + (2 * t + 1 + out[t]) / 1024.0f, b = a + half(0.25f);
    half2 pair = __hadd2(__hmul2(half2(b, a), half2(b, b)), half2(-1.5f, -1.25f));
    out[t] = __half_as_ushort(a * a - half(1)) << 16 |
             (__half_as_ushort(pair.x) ^ __half_as_ushort(pair.y));
}
