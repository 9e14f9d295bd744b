// Turns 4-bit weights into scaled halves. It is the same kernel in PTX and, with PLAIN, in C++.
#include <cuda_fp16.h>

__device__ __half2 dequantize(unsigned word, __half2 scale)
{
    unsigned pair;
#ifdef PLAIN
    pair = (word & 0x000f000f) | 0x64006400;
    return __hmul2(__hsub2(*(__half2 *)&pair, __float2half2_rn(1032)), scale);
#else
    asm("lop3.b32 %0, %1, 0x000f000f, 0x64006400, 0xea;" : "=r"(pair) : "r"(word));
    asm("sub.f16x2 %0, %0, %1;" : "+r"(pair) : "r"(0x64086408));
    asm("mul.f16x2 %0, %0, %1;" : "+r"(pair) : "r"(*(unsigned *)&scale));
    return *(__half2 *)&pair;
#endif
}

extern "C" __global__ void unpack(__half2 *out, const unsigned *words, const __half2 *scales)
{
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = 0; i < 4; i++)
        out[4 * index + i] = dequantize(words[index] >> 4 * i, scales[index / 16]);
}
