// The formats of 6 and 4 bits and e8m0, and the bits of every 8-bit code as a half.
#include <cuda_fp4.h>

#include "probe.cuh"

// Any float, or one of the few that the small formats hold, tie on or just miss.
static INLINE float operand(Probe &p)
{
    unsigned choice = p.random();
    float near = (int(choice % 256) - 128) * (choice & 256 ? 0x1p-2f : 0x1p-5f);
    return choice & 512 ? p.real() : near * (1 + (int(choice >> 12) % 3 - 1) * 0x1p-23f);
}

struct Operands {
    float2 x;
    double2 y;
    __half2 h;
    __nv_bfloat162 b;
};

#define ENCODE(family, ...)                                            \
    p.note(__nv_cvt_float_to_##family(in.x.x, __VA_ARGS__)),           \
        p.note(__nv_cvt_double_to_##family(in.y.x, __VA_ARGS__)),      \
        p.note(__nv_cvt_bfloat16raw_to_##family(in.b.x, __VA_ARGS__)), \
        p.note(__nv_cvt_float2_to_##family##x2(in.x, __VA_ARGS__)),    \
        p.note(__nv_cvt_double2_to_##family##x2(in.y, __VA_ARGS__))
#define BOTH_WAYS(family, format, mode)                                                       \
    ENCODE(family, format, mode), p.note(__nv_cvt_halfraw_to_##family(in.h.x, format, mode)), \
        p.note(__nv_cvt_halfraw2_to_##family##x2(in.h, format, mode)),                        \
        p.note(__nv_cvt_bfloat16raw2_to_##family##x2(in.b, format, mode)), DECODE(family, format)
#define DECODE(family, format)                                      \
    p.note(__nv_cvt_##family##_to_halfraw(codes, format).x),        \
        p.note(__nv_cvt_##family##x2_to_halfraw2(codes, format).x), \
        p.note(__nv_cvt_##family##x2_to_halfraw2(codes, format).y)

template <class One, class Two, class Four> static INLINE void types(Probe &p, const Operands &in)
{
    p.note(int(sizeof(Two) * 10 + alignof(Four)));
    p.note(One(in.x.x).__x), p.note(One(in.y.x).__x), p.note(One(in.h.x).__x);
    p.note(One(in.b.x).__x), p.note(One(int(p.thread) - 60).__x), p.note(One(p.wide_word()).__x);
    p.note(Two(in.x).__x), p.note(Two(in.y).__x), p.note(Two(in.h).__x), p.note(Two(in.b).__x);
    p.note(Four(make_float4(in.x.x, 1, in.x.y, -2)).__x);
    p.note(Four(in.h, __lowhigh2highlow(in.h)).__x);

    One one;
    Two two;
    Four four;
    one.__x = two.__x = four.__x = p.word();
    p.note(float(one)), p.note(double(one)), p.note(float(__half(one)));
    p.note(float(__nv_bfloat16(one))), p.note(int(one)), p.note((unsigned char)one);
    p.note(bool(one)), p.note(float2(two).y), p.note(__high2float(__half2(two)));
    p.note(float4(four).z), p.note(float4(four).w);
}

static INLINE void exercise(Probe &p)
{
    Operands in;
    in.x.x = operand(p), in.x.y = operand(p);
    in.y.x = operand(p) * (1 + 0x1p-40), in.y.y = p.wide_real();
    in.h = __float22half2_rn(in.x), in.b = __float22bfloat162_rn(in.x);
    unsigned codes = (p.thread | p.random() << 7) & 0xffff;

    BOTH_WAYS(fp4, __NV_E2M1, cudaRoundNearest), BOTH_WAYS(fp4, __NV_E2M1, cudaRoundZero);
    BOTH_WAYS(fp6, __NV_E2M3, cudaRoundNearest), BOTH_WAYS(fp6, __NV_E2M3, cudaRoundZero);
    BOTH_WAYS(fp6, __NV_E3M2, cudaRoundNearest), BOTH_WAYS(fp6, __NV_E3M2, cudaRoundZero);
    DECODE(fp8, __NV_E4M3), DECODE(fp8, __NV_E5M2);
    ENCODE(e8m0, __NV_SATFINITE, cudaRoundZero), ENCODE(e8m0, __NV_NOSAT, cudaRoundZero);
    ENCODE(e8m0, __NV_SATFINITE, cudaRoundPosInf), ENCODE(e8m0, __NV_NOSAT, cudaRoundPosInf);
    p.note(__nv_cvt_bfloat162raw_to_e8m0x2(in.b, __NV_NOSAT, cudaRoundPosInf));
    p.note(__nv_cvt_e8m0_to_bf16raw(codes).x), p.note(__nv_cvt_e8m0x2_to_bf162raw(codes).y);

    types<__nv_fp4_e2m1, __nv_fp4x2_e2m1, __nv_fp4x4_e2m1>(p, in);
    types<__nv_fp6_e2m3, __nv_fp6x2_e2m3, __nv_fp6x4_e2m3>(p, in);
    types<__nv_fp6_e3m2, __nv_fp6x2_e3m2, __nv_fp6x4_e3m2>(p, in);
    types<__nv_fp8_e8m0, __nv_fp8x2_e8m0, __nv_fp8x4_e8m0>(p, in);
}
