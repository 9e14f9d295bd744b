// Float PTX that a compiler's fast math would change: a product and a sum that must not fuse, a
// quotient, and tests of a NaN. The operands are bits, so that the C++ has no float arithmetic.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, a = 0x3f800800 + t * 0x1001, nan = 0x7f7fffc0 + t + out[t];
    unsigned square, rest, quotient, tests;
    asm("mul.rn.f32 %0, %1, %1;" : "=r"(square) : "r"(a));
    asm("sub.rn.f32 %0, %1, 0f3f800000;" : "=r"(rest) : "r"(square));
    asm("div.rn.f32 %0, 5.0, %1;" : "=r"(quotient) : "r"(a + 0xc00000));
    asm("{ .reg .pred p, q; testp.notanumber.f32 p, %1; setp.ltu.f32 q, %1, 1.0;\n"
        "  selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2; }"
        : "=r"(tests)
        : "r"(nan));
    out[t] = rest + 3 * quotient + 5 * tests;
}
