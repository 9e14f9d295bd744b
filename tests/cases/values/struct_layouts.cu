// Structs of vectors, halves and aligned members have CUDA's sizes and alignments.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
struct Quantized {
    half2 scales;
    signed char weights[17];
};
struct __align__(8) Triple
{
    short a, b, c;
};
struct Empty {
};
template <class Value> struct Padded {
    char before;
    Value value;
};
template <class... Values> __device__ unsigned layout(unsigned index)
{
    unsigned result = 0, i = 0;
    ((result = i++ == index ? sizeof(Padded<Values>) << 16 | sizeof(Values) << 8 | alignof(Values)
                            : result),
     ...);
    return result;
}
extern "C" __global__ void probe(unsigned *out)
{
    out[threadIdx.x] =
        layout<char3, char4, short3, short4, int2, int3, float3, float4, long2, longlong3, double2,
               double3, dim3, half, half2, nv_bfloat162, __nv_fp8_e4m3, __nv_fp8x2_e4m3,
               __nv_fp8x4_e5m2, Quantized, Triple, Empty, bool, long, wchar_t, void *, __int128>(
            threadIdx.x);
}
