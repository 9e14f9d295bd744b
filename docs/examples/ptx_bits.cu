// Spreads two 4-bit weights into a pair of halves, as quantised kernels do.
extern "C" __global__ void unpack(unsigned *words)
{
    unsigned pair;
    asm("lop3.b32 %0, %1, 0x000f000f, 0x64006400, 0xea;" : "=r"(pair) : "r"(words[threadIdx.x]));
    asm("sub.f16x2 %0, %0, %1;" : "+r"(pair) : "r"(0x64006400));
    words[threadIdx.x] = pair;
}
