// An atomic sum on one half or bfloat16 leaves the other half of its word alone.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    atomicAdd((half *)out + t / 2, half(t * 0.25f));
    atomicAdd((nv_bfloat16 *)(out + 32) + t / 2, nv_bfloat16(float(t)));
    atomicAdd((half2 *)out + 64 + t / 2, __floats2half2_rn(t, -0.5f));
}
