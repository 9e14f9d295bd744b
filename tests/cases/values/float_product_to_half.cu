// A product of floats is rounded to float and then to half, not straight to half.
#include <cuda_fp16.h>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    float tie = 1 + (2 * t + 1 + out[t]) / 2048.0f, scale = 3 + t % 5 * 2;
    half product = __float2half(tie / scale * scale);
    half sum = __float2half(fmaf(__half2float(__ushort_as_half(0x1000 + out[t])), 1e-6f, tie));
    out[t] = __half_as_ushort(product) << 16 | __half_as_ushort(sum);
}
