// A conversion between half and float never merges with the arithmetic beside it, in PTX or in C++.
// No number is a denormal, so fast math gives the same words. Thread t stores result t / 4.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

// Returns a number that the compiler cannot know, so that no two results share an operation.
struct Unknown {
    const volatile unsigned *zero;

    __device__ float real(float x) const { return __uint_as_float(__float_as_uint(x) + *zero); }
    __device__ unsigned short bits(unsigned x) const { return x + *zero; }
    __device__ half one(unsigned x) const { return __ushort_as_half(bits(x)); }
    __device__ half2 two(unsigned x) const { return {one(x), one(x + 2)}; }
};

__device__ unsigned word(half x)
{
    return __half_as_ushort(x);
}

__device__ unsigned word(half2 x)
{
    return word(x.y) << 16 | word(x.x);
}

__device__ unsigned word(float x)
{
    return __float_as_uint(x);
}

extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, variant = t % 4, count = 0, mine = 0;
    Unknown u = {out + t};
    auto note = [&](unsigned result) { mine = count++ == t / 4 ? result : mine; };
    unsigned short h;
    unsigned pair;
    float f;

    // The product is a zero of either sign.
    float a = variant & 1 ? 1.0f : -1.0f, b = variant & 2 ? -0.0f : 0.0f;
    note(word(__float2half(u.real(a) * b)));
    note(word(__float2half_rn(__fmul_rn(u.real(a), b))));
    note(word(__float2half_rz(u.real(a) * b)));
    note(word(half(u.real(a) * b)));
    note(word(__float2half2_rn(u.real(a) * b)));
    note(word(__floats2half2_rn(u.real(a) * b, u.real(1) * a)));
    note(word(__float22half2_rn(make_float2(u.real(1), u.real(a) * b))));
    note(word(u.one(variant << 15) / half(3)));
    asm("{ .reg .f32 q; mul.rn.f32 q, %1, %2; cvt.rn.f16.f32 %0, q; }"
        : "=h"(h)
        : "f"(u.real(a)), "f"(b));
    note(h);
    asm("{ .reg .f32 q; mul.rn.f32 q, %1, %2; cvt.rn.f16x2.f32 %0, q, %1; }"
        : "=r"(pair)
        : "f"(u.real(a)), "f"(b));
    note(pair);

    // The exact sum is just past a tie between two halves, and the float is the tie itself.
    float tie = 1 + 0x1p-11f, tiny = 0x1p-30f * variant;
    note(word(__float2half(fmaf(u.real(tie), u.real(1), tiny))));
    asm("{ .reg .f32 q; fma.rn.f32 q, %1, %2, %3; cvt.rn.f16.f32 %0, q; }"
        : "=h"(h)
        : "f"(u.real(tie)), "f"(u.real(1)), "f"(tiny));
    note(h);

    // The product of two halves is inexact, and the float sum would show what it loses.
    unsigned x = 0x3c11 + 6 * variant, y = 0x3c35;
    note(word(__half2float(__hmul(u.one(x), u.one(y))) + a));
    note(word(a - float(u.one(x) * u.one(y))));
    note(word(__low2float(__hmul2(u.two(x), u.two(y))) + a));
    note(word(__high2float(__hmul2(u.two(x), u.two(y))) + a));
    note(word(__half22float2(u.two(x) * u.two(y)).y + a));
    asm("{ .reg .f16 p; .reg .f32 q; mul.f16 p, %1, %2; cvt.f32.f16 q, p; add.f32 %0, q, %3; }"
        : "=f"(f)
        : "h"(u.bits(x)), "h"(u.bits(y)), "f"(a));
    note(word(f));

    // A half product does fuse with a half sum, even one that saturates. A bf16 product does not.
    note(word(__hadd_sat(__hmul(u.one(x), u.one(y)), u.one(0xbc00))));
    note(word(__hsub_sat(__hmul(u.one(x), u.one(y)), u.one(0x3c00))));
    note(word(__hadd2_sat(__hmul2(u.two(x), u.two(y)), u.two(0xbc00))));
    note(word(__hsub2_sat(__hmul2(u.two(x), u.two(y)), u.two(0x3c00))));
    auto bf16 = [&](unsigned bits) { return __ushort_as_bfloat16(u.bits(bits)); };
    note(__bfloat16_as_ushort(__hadd_sat(__hmul(bf16(x + 0x380), bf16(0x3f95)), bf16(0xbf80))));
    out[t] = mine;
}
