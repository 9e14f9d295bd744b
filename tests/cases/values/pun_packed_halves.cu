// Eight halves move as one int4, and are read as pairs and written one by one.
#include <cuda_fp16.h>
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ __align__(16) half row[1024];
    unsigned t = threadIdx.x, zero = out[t];
    for (int i = 0; i < 8; i++)
        row[8 * t + i] = __int2half_rn(t + i);
    int4 packed = ((int4 *)row)[t + zero];
    half2 *pairs = (half2 *)&packed;
    pairs[0] = __hadd2(pairs[1], pairs[3]);
    ((int4 *)row)[t + zero] = packed;
    out[t] = __half2int_rn(row[8 * t]) << 16 | __half2int_rn(row[8 * t + 1]);
}
