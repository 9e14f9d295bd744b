// Both 8-bit formats keep NVIDIA's bits, whatever the GPU's own are.
#include <cuda_fp8.h>

#include "probe.cuh"

template <__nv_fp8_interpretation_t format, __nv_saturation_t saturation>
static INLINE void encode(Probe &p, float2 x, double2 y, __half2 h, __nv_bfloat162 b)
{
    p.note(__nv_cvt_float_to_fp8(x.x, saturation, format));
    p.note(__nv_cvt_double_to_fp8(y.x, saturation, format));
    p.note(__nv_cvt_halfraw_to_fp8(h.x, saturation, format));
    p.note(__nv_cvt_bfloat16raw_to_fp8(b.x, saturation, format));
    p.note(__nv_cvt_float2_to_fp8x2(x, saturation, format));
    p.note(__nv_cvt_double2_to_fp8x2(y, saturation, format));
    p.note(__nv_cvt_halfraw2_to_fp8x2(h, saturation, format));
    p.note(__nv_cvt_bfloat16raw2_to_fp8x2(b, saturation, format));
}

template <__nv_fp8_interpretation_t format, class One, class Two, class Four>
static INLINE void exercise_format(Probe &p)
{
    float2 x = {p.real(), p.real()};
    double2 y = {p.wide_real(), p.wide_real()};
    __half2 h = __float22half2_rn(x);
    __nv_bfloat162 b = __float22bfloat162_rn(x);
    encode<format, __NV_SATFINITE>(p, x, y, h, b);
    encode<format, __NV_NOSAT>(p, x, y, h, b);
    p.note(One(x.x).__x), p.note(One(y.x).__x), p.note(One(h.x).__x), p.note(One(b.x).__x);
    p.note(One(int(p.thread) * 5 - 300).__x), p.note(Two(x).__x), p.note(Two(h).__x);
    p.note(Four(make_float4(x.x, 1, x.y, -2)).__x), p.note(Four(b, __lowhigh2highlow(b)).__x);

    One one;
    Two two;
    Four four;
    one.__x = two.__x = four.__x = p.random();
    p.note(float(one)), p.note(double(one)), p.note(float(__half(one)));
    p.note(float(__nv_bfloat16(one))), p.note(int(one)), p.note((unsigned char)one);
    p.note(bool(one)), p.note(float2(two).y), p.note(float4(four).z), p.note(float4(four).w);
    p.note(float(__half(__nv_cvt_fp8_to_halfraw(one.__x, format))));
    p.note(__high2float(__half2(__nv_cvt_fp8x2_to_halfraw2(two.__x, format))));
}

static INLINE void exercise(Probe &p)
{
    exercise_format<__NV_E4M3, __nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3>(p);
    exercise_format<__NV_E5M2, __nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2>(p);
}
