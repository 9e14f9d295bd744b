// Instructions that need sm_100 or later. The GPU that recorded the words lacks them, so under nvcc
// each macro gives the same result by older instructions, or by CUDA's conversions in software.
#pragma once

#include "float_forms.cuh"

#ifdef __AMDGCN__

#define BINARY_PAIRS(op) BINARY(op, f32x2)
#define TERNARY_PAIRS(op) TERNARY(op, f32x2)
#define OF_THREE(op) TERNARY(op, f32)
#define OF_THREE_MAGNITUDES(op) TERNARY(op ".abs", f32)
#define MIXED_BINARY(op, from) RUN(f32, op ".f32." #from " %0, %1, %2;", IN(from, 0), IN(f32, 1))
#define MIXED_TERNARY(op, from) \
    RUN(f32, op ".f32." #from " %0, %1, %2, %3;", IN(from, 0), IN(from, 1), IN(f32, 2))
#define TO_FINITE_TF32(op, from) RUN(b32, op ".satfinite.tf32.f32 %0, %1;", IN(from, 0))

#define SOURCES_f32 "%1, %2"
#define SOURCES_f16x2 "%1"
#define SOURCES_bf16x2 "%1"
#define INTO_b8(op, sources) "{ .reg .b8 t; " op " t, " sources "; cvt.u16.u8 %0, t; }"
#define INTO_b16(op, sources) op " %0, " sources ";"
#define OUT_OF_b8(op) "{ .reg .b8 t; cvt.u8.u16 t, %1; " op " %0, t; }"
#define OUT_OF_b16(op) op " %0, %1;"

// `size` is that of the register that holds two codes.
#define ENCODE(op, format, size, from) \
    RUN(b16, INTO_##size(op "." #format "x2." #from, SOURCES_##from), IN(from, 0), IN(from, 1))
#define DECODE(op, to, format, size) \
    RUN(to, OUT_OF_##size(op "." #to "." #format "x2"), "h"(CODES_##format))

#else

#include <cuda_fp4.h>
#include <cuda_fp6.h>

#define ON_HALVES(low, high)                                                         \
    RUN(f32x2,                                                                       \
        "{ .reg .f32 a<2>, b<2>, c<2>; mov.b64 {a0, a1}, %1; mov.b64 {b0, b1}, %2; " \
        "mov.b64 {c0, c1}, %3; " low "; " high "; mov.b64 %0, {a0, a1}; }",          \
        IN(f32x2, 0), IN(f32x2, 1), IN(f32x2, 2))
#define BINARY_PAIRS(op) ON_HALVES(op ".f32 a0, a0, b0", op ".f32 a1, a1, b1")
#define TERNARY_PAIRS(op) ON_HALVES(op ".f32 a0, a0, b0, c0", op ".f32 a1, a1, b1, c1")

#define IN_TWO_STEPS(op, prepare)                                                           \
    RUN(f32,                                                                                \
        "{ .reg .f32 a, b, c; " prepare " a, %1; " prepare " b, %2; " prepare " c, %3; " op \
        ".f32 a, a, b; " op ".f32 %0, a, c; }",                                             \
        IN(f32, 0), IN(f32, 1), IN(f32, 2))
#define OF_THREE(op) IN_TWO_STEPS(op, "mov.f32")
#define OF_THREE_MAGNITUDES(op) IN_TWO_STEPS(op, "abs.f32")

#define MIXED_BINARY(op, from)                                                               \
    RUN(f32, "{ .reg .f32 a; cvt.f32." #from " a, %1; " op ".f32 %0, a, %2; }", IN(from, 0), \
        IN(f32, 1))
#define MIXED_TERNARY(op, from)                                                   \
    RUN(f32,                                                                      \
        "{ .reg .f32 a, b; cvt.f32." #from " a, %1; cvt.f32." #from " b, %2; " op \
        ".f32 %0, a, b, %3; }",                                                   \
        IN(from, 0), IN(from, 1), IN(f32, 2))

#define TO_FINITE_TF32(op, from)                                                        \
    RUN(b32,                                                                            \
        "{ .reg .pred p; .reg .b32 t; " op ".tf32.f32 t, %1; testp.infinite.f32 p, t; " \
        "@p sub.u32 t, t, 0x2000; mov.b32 %0, t; }",                                    \
        IN(from, 0))

INLINE bool says(const char *op, const char *qualifier)
{
    int matched = 0;
    for (; *op && qualifier[matched]; op++)
        matched = *op == qualifier[matched] ? matched + 1 : *op == '.';
    return !qualifier[matched];
}

// These work on bits, which no option flushes. As the H100 does for fp8, .relu turns -0 into +0.
INLINE float rectified(const char *op, unsigned bits)
{
    return __uint_as_float(says(op, ".relu") && bits - 0x80000000 <= 0x7f800000 ? 0 : bits);
}

INLINE unsigned widened_half(unsigned short bits)
{
    return __float_as_uint(__half2float(__ushort_as_half(bits)));
}

#define FLOATS_f32 __float_as_uint(in.f32[1]), __float_as_uint(in.f32[0])
#define FLOATS_f16x2 widened_half(in.f16x2[0]), widened_half(in.f16x2[0] >> 16)
#define FLOATS_bf16x2 in.bf16x2[0] << 16, in.bf16x2[0] & 0xffff0000

INLINE float2 rectified(const char *op, unsigned low, unsigned high)
{
    return {rectified(op, low), rectified(op, high)};
}

#define ENCODE_e4m3(op, x) __nv_cvt_float2_to_fp8x2(x, __NV_SATFINITE, __NV_E4M3)
#define ENCODE_e5m2(op, x) __nv_cvt_float2_to_fp8x2(x, __NV_SATFINITE, __NV_E5M2)
#define ENCODE_e2m3(op, x) __nv_cvt_float2_to_fp6x2(x, __NV_E2M3, cudaRoundNearest)
#define ENCODE_e3m2(op, x) __nv_cvt_float2_to_fp6x2(x, __NV_E3M2, cudaRoundNearest)
#define ENCODE_e2m1(op, x) __nv_cvt_float2_to_fp4x2(x, __NV_E2M1, cudaRoundNearest)
#define ENCODE_ue8m0(op, x)                                                            \
    __nv_cvt_float2_to_e8m0x2(x, says(op, ".satfinite") ? __NV_SATFINITE : __NV_NOSAT, \
                              says(op, ".rp") ? cudaRoundPosInf : cudaRoundZero)
#define ENCODE(op, format, size, from) p.note(ENCODE_##format(op, rectified(op, FLOATS_##from)))

INLINE void note_decoded(Probe &p, const char *op, const char *to, __half2_raw halves)
{
    float2 x = rectified(op, widened_half(halves.x), widened_half(halves.y));
    __half2_raw f16 = __float22half2_rn(x);
    __nv_bfloat162_raw bf16 = __float22bfloat162_rn(x);
    p.note(*to == 'b' ? one_nan_in_halves(bf16.x | bf16.y << 16, 0x7f80)
                      : one_nan_in_halves(f16.x | f16.y << 16, 0x7c00));
}

INLINE void note_decoded(Probe &p, const char *, const char *, __nv_bfloat162_raw halves)
{
    p.note(one_nan_in_halves(halves.x | halves.y << 16, 0x7f80));
}

#define DECODE_e4m3(codes) __nv_cvt_fp8x2_to_halfraw2(codes, __NV_E4M3)
#define DECODE_e5m2(codes) __nv_cvt_fp8x2_to_halfraw2(codes, __NV_E5M2)
#define DECODE_e2m3(codes) __nv_cvt_fp6x2_to_halfraw2(codes, __NV_E2M3)
#define DECODE_e3m2(codes) __nv_cvt_fp6x2_to_halfraw2(codes, __NV_E3M2)
#define DECODE_e2m1(codes) __nv_cvt_fp4x2_to_halfraw2(codes, __NV_E2M1)
#define DECODE_ue8m0(codes) __nv_cvt_e8m0x2_to_bf162raw(codes)
#define DECODE(op, to, format, size) note_decoded(p, op, #to, DECODE_##format(CODES_##format))

#endif

// Pairs of codes. The bits above a 6-bit code must be zero.
#define CODES_e4m3 ((unsigned short)(in.b16[0] ^ in.b32[0] >> 16 ^ in.b16[2]))
#define CODES_e5m2 CODES_e4m3
#define CODES_ue8m0 CODES_e4m3
#define CODES_e2m3 ((unsigned short)(CODES_e4m3 & 0x3f3f))
#define CODES_e3m2 CODES_e2m3
#define CODES_e2m1 ((unsigned short)(CODES_e4m3 & 0xff))
