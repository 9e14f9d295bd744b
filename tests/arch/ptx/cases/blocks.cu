// Statements with their own registers, predicates and a label; packed halves; a carry between them.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, packed, steps, low, high;
    float x = t * 0.37f - 11.0f, back;
    asm("{ .reg .f16 lo, hi;\n"
        "  cvt.rn.f16.f32 lo, %1;\n  cvt.rn.f16.f32 hi, %2;\n"
        "  mov.b32 %0, {lo, hi}; }"
        : "=r"(packed)
        : "f"(x), "f"(x + 40.0f));
    asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(packed) : "r"(0x40003800), "r"(0x3c003c00));
    asm("cvt.f32.f16 %0, %1;" : "=f"(back) : "h"((unsigned short)(packed >> 16)));
    asm("{ .reg .pred more; .reg .u32 v;\n  mov.u32 v, %1; mov.u32 %0, 0;\n"
        "again: shr.u32 v, v, 1; add.u32 %0, %0, 1;\n  setp.ne.u32 more, v, 0;\n  @more bra again; "
        "}"
        : "=&r"(steps)
        : "r"(t));
    asm("add.cc.u32 %0, %2, 0xffffffc0; addc.u32 %1, 5, 0;" : "=r"(low), "=r"(high) : "r"(t));
    out[t] = packed ^ __float_as_uint(back) * 3 ^ steps << 8 ^ low * 5 ^ high << 20;
}
