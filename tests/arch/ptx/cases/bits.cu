// Integer PTX: an "n" operand from a template, text from a macro, a special register, a "+r".
#define UNARY(op) op " %0, %1;"
template <int table> __device__ unsigned lop3(unsigned a, unsigned b, unsigned c)
{
    unsigned r;
    asm volatile("lop3.b32 %0, %1, %2, %3, %4;\n" : "=r"(r) : "r"(a), "r"(b), "r"(c), "n"(table));
    return r;
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, a = t * 0x9e3779b9u, b = ~a * 0x85ebca6bu, lane, bytes, field, turned;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(bytes) : "r"(a), "r"(b), "r"(a >> 9)); // Signs too.
    asm("bfe.s32 %0, %1, %2, 7;" : "=r"(field) : "r"(b), "r"(t % 40));
    asm(UNARY("brev.b32") : "=r"(turned) : "r"(a));
    asm("shf.l.wrap.b32 %0, %0, %1, %2;" : "+r"(turned) : "r"(b), "r"(t));
    out[t] = lop3<(0xf0 & 0xcc) | 0xaa>(a, 0x000f000f, 0x64006400) ^ bytes * 3 ^ field * 5 ^
             turned * 7 ^ lane;
}
