// A row is scaled by its largest value and cast to fp8, which saturates and rounds ties to even.
#include <cuda_fp8.h>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    float value = (t + out[t] - 70.0f) * (t % 7), most = fabsf(value);
    for (int offset = 16; offset; offset /= 2)
        most = fmaxf(most, __shfl_xor_sync(~0u, most, offset));
    __nv_fp8_e4m3 scaled(value / most * 512);
    __nv_fp8_e5m2 wide(value * 256);
    out[t] = scaled.__x | wide.__x << 8 | int(float(scaled)) << 16;
}
