// Checks approximate instructions against the errors that NVIDIA's PTX reference allows. Where the
// exact result is a zero, a NaN or too large for its type, the result itself is noted, so it must
// be NVIDIA's. Any other result is noted as 1 if it is within the bound, as all of NVIDIA's are.
#pragma once

#include "float_forms.cuh"

// An error may be so many units in a float's last place, plus a part of the result, plus a
// constant.
struct Bound {
    double ulps, relative, absolute;
};

INLINE void judge(Probe &p, double result, double exact, double largest, Bound bound)
{
    double binade = __longlong_as_double(__double_as_longlong(exact) & 0x7ff0000000000000);
    double ulp = (binade < 0x1p-126 ? 0x1p-126 : binade) * 0x1p-23;
    double allowed = bound.ulps * ulp + bound.relative * fabs(exact) + bound.absolute;
    bool is_special = exact == 0 || !(fabs(exact) <= largest);
    p.note(is_special ? result : fabs(result - exact) <= allowed ? 1.0 : -1.0);
}

// PTX's own conversions are used, because --use_fast_math would flush the operand of a cast.
#define WIDEN(ftz, type, x)                                                            \
    [](auto narrow) {                                                                  \
        double wide;                                                                   \
        asm("cvt" ftz ".f64." #type " %0, %1;" : "=d"(wide) : REGISTER(type)(narrow)); \
        return wide;                                                                   \
    }(x)

// A result of .ftz is never a denormal, so it may be off by the smallest normal number. So may any
// result in a case that leaves denormals to another.
INLINE void judge_float(Probe &p, bool flushes, float result, double exact, Bound bound)
{
    double wide = WIDEN("", f32, result);
#ifndef DENORMALS
    flushes = true;
    wide = fabs(wide) < 0x1p-126 ? wide * 0 : wide;
#endif
    if (flushes && fabs(exact) < 0x1.0001p-126)
        bound.absolute += wide == 0 ? 0x1.0001p-126 : fabs(wide) < 0x1p-126 ? -1 : 0;
    judge(p, wide, exact, 0x1.fffffep127, bound);
}

// `exact` and the bound are expressions of the operands a and b, as doubles.
#define APPROXIMATE(op, ftz, sources, exact, ...)                               \
    {                                                                           \
        float d;                                                                \
        asm(op ftz ".f32 %0, " sources ";" : "=f"(d) : IN(f32, 0), IN(f32, 1)); \
        double a = WIDEN(ftz, f32, in.f32[0]);                                  \
        [[maybe_unused]] double b = WIDEN(ftz, f32, in.f32[1]);                 \
        judge_float(p, sizeof ftz > 1, d, exact, {__VA_ARGS__});                \
    }

#define WAVE_ERROR(a) (fabs(a) <= 6.2831 ? 0x1.6ap-21 : fabs(a) <= 314.15 ? 0x1.3bp-15 : 2)

// Returns the sine of an angle plus so many turns. Beyond 2^40 it only has to be a number, not
// zero.
INLINE double sine_of(double angle, double more_turns)
{
    double turns = (fabs(angle) > 0x1p40 ? angle * 0 + 1 : angle) * 0.15915494309189535;
    turns += more_turns ? more_turns : -0.0;
    double x = (fabs(turns) < 0.5 ? turns : turns - floor(turns + 0.5)) * 6.283185307179586;
    double sum = 1;
#pragma unroll
    for (int n = 24; n > 0; n -= 2)
        sum = 1 - sum * (x * x) * (1.0 / (n * (n + 1)));
    return x * sum;
}

// The result is zero well before it would be a denormal double.
INLINE double power_of_two(double x)
{
    return x < -1000 ? 0 : exp2(x);
}

#define RCP(ftz) APPROXIMATE("rcp.approx", ftz, "%1", 1 / a, 1)
#define SQRT(ftz) APPROXIMATE("sqrt.approx", ftz, "%1", sqrt(a), 0, 0x1p-23)
#define RSQRT(ftz) APPROXIMATE("rsqrt.approx", ftz, "%1", 1 / sqrt(a), 0, 0x1.12p-23)
#define EX2(ftz) APPROXIMATE("ex2.approx", ftz, "%1", power_of_two(a), 2.5)
#define LG2(ftz)                                                                     \
    APPROXIMATE("lg2.approx", ftz, "%1", log2(a), 0, a > 0.5 && a < 2 ? 0 : 0x1p-22, \
                a > 0.5 && a < 2 ? 0x1p-22 : 0)
#define SIN(ftz) APPROXIMATE("sin.approx", ftz, "%1", sine_of(a, 0), 0, 0, WAVE_ERROR(a))
#define COS(ftz) APPROXIMATE("cos.approx", ftz, "%1", sine_of(a, 0.25), 0, 0, WAVE_ERROR(a))
#define TANH() APPROXIMATE("tanh.approx", "", "%1", tanh_of(a), 0, 0x1p-11)
#define DIV_APPROX(ftz) \
    APPROXIMATE("div.approx", ftz, "%1, %2", fabs(b) > 0x1p126 ? a * copysign(0.0, b) : a / b, 2)
#define DIV_FULL(ftz) APPROXIMATE("div.full", ftz, "%1, %2", a / b, 2)

INLINE double tanh_of(double x)
{
    return fabs(x) < 0x1p-20 ? x : 1 - 2 / (exp2(x * 2.8853900817779268) + 1);
}

#define LARGEST_f16 65519.0
#define LARGEST_bf16 0x1.fep127

#define JUDGE_HALF(type, result, source, exact, ...)                                               \
    {                                                                                              \
        double a = WIDEN("", type, (unsigned short)(source));                                      \
        judge(p, WIDEN("", type, (unsigned short)(result)), exact, LARGEST_##type, {__VA_ARGS__}); \
    }
#define APPROXIMATE_HALF(op, type, ...)                       \
    {                                                         \
        unsigned short d;                                     \
        asm(op "." #type " %0, %1;" : "=h"(d) : IN(type, 0)); \
        JUDGE_HALF(type, d, in.type[0], __VA_ARGS__);         \
    }
#define APPROXIMATE_PAIR(op, type, ...)                               \
    {                                                                 \
        unsigned d;                                                   \
        asm(op "." #type "x2 %0, %1;" : "=r"(d) : IN(type##x2, 1));   \
        JUDGE_HALF(type, d, in.type##x2[1], __VA_ARGS__);             \
        JUDGE_HALF(type, d >> 16, in.type##x2[1] >> 16, __VA_ARGS__); \
    }

// `run` is one of the two macros above.
#define TANH_F16(run) run("tanh.approx", f16, tanh_of(a), 0, 0, 0x1.02p-11)
// The H100 exceeds the reference's 2^-8 for an operand of 0.746.
#define TANH_BF16(run) run("tanh.approx", bf16, tanh_of(a), 0, 0, 0x1.1p-8)
#define EX2_F16(run) run("ex2.approx", f16, power_of_two(a), 0, 0x1.12p-10, a < -14 ? 0x1p-24 : 0)
#define EX2_BF16(run) run("ex2.approx.ftz", bf16, a < -126 ? 0 : exp2(a), 0, 0x1p-7)

// The .ftz forms read and write only a double's upper word. PTX gives no bound for these three.
#define APPROXIMATE_DOUBLE(op, mask, exact, relative)                                           \
    {                                                                                           \
        double d;                                                                               \
        asm(op ".f64 %0, %1;" : "=d"(d) : IN(f64, 0));                                          \
        Wide bits = __double_as_longlong(in.f64[0]) & mask;                                     \
        double a = __longlong_as_double(mask & 1 || bits << 1 >> 53 ? bits : bits >> 63 << 63); \
        double wanted = exact;                                                                  \
        wanted = !(mask & 1) && fabs(wanted) < 0x1p-1022 ? 0 : wanted;                          \
        judge(p, d, wanted, 0x1.fffffffffffffp1023, {0, relative});                             \
        p.note(Wide(__double_as_longlong(d) & ~mask));                                          \
    }
#define RCP_UPPER_WORD() APPROXIMATE_DOUBLE("rcp.approx.ftz", ~0ull << 32, 1 / a, 0x1p-19)
#define RSQRT_UPPER_WORD() APPROXIMATE_DOUBLE("rsqrt.approx.ftz", ~0ull << 32, 1 / sqrt(a), 0x1p-19)
#define RSQRT_DOUBLE() APPROXIMATE_DOUBLE("rsqrt.approx", ~0ull, 1 / sqrt(a), 0x1p-50)
