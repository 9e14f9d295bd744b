/* Integer types and scalar arithmetic with one meaning on AMD, on NVIDIA and on the CPU.
 *
 * This is C11 as well as HIP and CUDA C++, and it holds no assembly. Kernels get it through
 * <kiln/device.h> or <kiln/eager.h>. */
#ifndef KILN_SCALAR_H
#define KILN_SCALAR_H

typedef unsigned short kiln_u16;
typedef unsigned int kiln_u32;
typedef unsigned long long kiln_u64;
typedef long long kiln_i64;

/* KILN_UNROLL unrolls the loop that follows on a GPU, and KILN_ROLLED keeps it a loop. */
#if defined(__AMDGCN__) || defined(__CUDACC__)
#define KILN_UNROLL _Pragma("unroll")
#define KILN_ROLLED _Pragma("unroll 1")
#else
#define KILN_UNROLL
#define KILN_ROLLED
#endif

/* KILN_FUNCTION starts a function that kernels call, and KILN_METHOD a member function.
 *
 * kiln_add, kiln_sub, kiln_mul, kiln_div and kiln_sqrt round once, to nearest even, and are never
 * fused with a neighbour, as plain operators may be. kiln_fma is always fused. kiln_fmin and
 * kiln_fmax pass over a NaN. kiln_exp2 is good to 2 ulp. */
#if defined(__CUDACC__) && !defined(__AMDGCN__)

#define KILN_METHOD __device__ __forceinline__
#define KILN_FUNCTION static KILN_METHOD
#define KILN_COPY_BYTES memcpy

/* clang-format off */
KILN_FUNCTION float kiln_add(float a, float b) { return __fadd_rn(a, b); }
KILN_FUNCTION float kiln_sub(float a, float b) { return __fsub_rn(a, b); }
KILN_FUNCTION float kiln_mul(float a, float b) { return __fmul_rn(a, b); }
KILN_FUNCTION float kiln_div(float a, float b) { return __fdiv_rn(a, b); }
KILN_FUNCTION float kiln_sqrt(float a) { return __fsqrt_rn(a); }
KILN_FUNCTION float kiln_fma(float a, float b, float c) { return __fmaf_rn(a, b, c); }
KILN_FUNCTION float kiln_fmin(float a, float b) { return fminf(a, b); }
KILN_FUNCTION float kiln_fmax(float a, float b) { return fmaxf(a, b); }
KILN_FUNCTION float kiln_exp2(float a) { return exp2f(a); }
/* clang-format on */

#else

#if defined(__AMDGCN__)
#define KILN_METHOD __attribute__((device, always_inline)) inline
#define KILN_UNFUSED _Pragma("clang fp contract(off)")
#else
#define KILN_METHOD inline
#define KILN_UNFUSED /* GCC has no pragma for it: build with -ffp-contract=off. */
#endif
#define KILN_FUNCTION static KILN_METHOD
#define KILN_COPY_BYTES __builtin_memcpy

/* clang-format off */
KILN_FUNCTION float kiln_add(float a, float b) { KILN_UNFUSED return a + b; }
KILN_FUNCTION float kiln_sub(float a, float b) { KILN_UNFUSED return a - b; }
KILN_FUNCTION float kiln_mul(float a, float b) { KILN_UNFUSED return a * b; }
KILN_FUNCTION float kiln_div(float a, float b) { KILN_UNFUSED return a / b; }
KILN_FUNCTION float kiln_sqrt(float a) { KILN_UNFUSED return __builtin_sqrtf(a); }
KILN_FUNCTION float kiln_fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
KILN_FUNCTION float kiln_fmin(float a, float b) { return __builtin_fminf(a, b); }
KILN_FUNCTION float kiln_fmax(float a, float b) { return __builtin_fmaxf(a, b); }
KILN_FUNCTION float kiln_exp2(float a) { return __builtin_exp2f(a); }
/* clang-format on */

#endif

KILN_FUNCTION kiln_u32 kiln_float_bits(float value)
{
    kiln_u32 bits;
    KILN_COPY_BYTES(&bits, &value, sizeof bits);
    return bits;
}

KILN_FUNCTION float kiln_bits_float(kiln_u32 bits)
{
    float value;
    KILN_COPY_BYTES(&value, &bits, sizeof value);
    return value;
}

#define KILN_INFINITY kiln_bits_float(0x7f800000U)

/* The 16-bit formats, by integer arithmetic. Encoding rounds to nearest even and keeps subnormals;
 * every NaN becomes 0x7fff. */

KILN_FUNCTION float kiln_bf16_decode(kiln_u16 bits)
{
    return kiln_bits_float((kiln_u32)bits << 16);
}

KILN_FUNCTION kiln_u16 kiln_bf16_encode(float value)
{
    kiln_u32 bits = kiln_float_bits(value);
    kiln_u32 rounded = (bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16;
    return (kiln_u16)((bits & 0x7fffffffU) > 0x7f800000U ? 0x7fffU : rounded);
}

KILN_FUNCTION float kiln_f16_decode(kiln_u16 bits)
{
    kiln_u32 sign = (kiln_u32)(bits & 0x8000U) << 16;
    kiln_u32 magnitude = bits & 0x7fffU;
    if (magnitude < 0x400U) /* Subnormal: a count of 2^-24. */
        return kiln_bits_float(sign | kiln_float_bits((float)magnitude * 0x1p-24F));
    kiln_u32 rebias = magnitude < 0x7c00U ? 127U - 15U : 255U - 31U;
    return kiln_bits_float(sign | ((magnitude << 13) + (rebias << 23)));
}

KILN_FUNCTION kiln_u16 kiln_f16_encode(float value)
{
    kiln_u32 sign = (kiln_float_bits(value) >> 16) & 0x8000U;
    kiln_u32 magnitude = kiln_float_bits(value) & 0x7fffffffU;
    if (magnitude > 0x7f800000U)
        return 0x7fffU;
    if (magnitude >= kiln_float_bits(65520.0F))
        return (kiln_u16)(sign | 0x7c00U);
    if (magnitude < kiln_float_bits(0x1p-14F)) {
        /* Floats near 0.5 are 2^-24 apart, as f16's subnormals are, so the sum does the rounding.
         */
        float sum = kiln_add(kiln_bits_float(magnitude), 0.5F);
        return (kiln_u16)(sign | (kiln_float_bits(sum) - kiln_float_bits(0.5F)));
    }
    kiln_u32 rounded = magnitude + 0xfffU + ((magnitude >> 13) & 1U);
    return (kiln_u16)(sign | ((rounded - ((127U - 15U) << 23)) >> 13));
}

#endif
