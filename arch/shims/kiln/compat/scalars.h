/* Replaces scalar functions whose result type or edge cases differ between HIP and CUDA. */
#ifndef KILN_COMPAT_SCALARS_H
#define KILN_COMPAT_SCALARS_H

#include <kiln/compat/convert.h>

namespace kiln_cuda
{
template <class Value> constexpr bool is_integer = __is_integral(Value) || __is_enum(Value);

template <class Left, class Right>
using CommonInteger =
    typename Enable<is_integer<Left> && is_integer<Right>, decltype(Left() + Right())>::Type;

/* The type that an integer is promoted to. It exists only if that is a different type. */
template <class Narrow, class Wide = CommonInteger<Narrow, Narrow>>
using IfPromoted = typename Enable<!__is_same(Narrow, Wide), Wide>::Type;

template <class Left, class Right, class Sum = decltype(Left() + Right())>
using CommonReal = typename Enable<__is_floating_point(Sum), Sum>::Type;
} // namespace kiln_cuda

/*
 * min and max of integers give the type that their sum would have. HIP's convert two different
 * types to double, and do not promote two narrow ones. The second enable_if wins a tie with
 * std::min, which has one too, after `using namespace std`.
 */
#define KILN_INTEGER_EXTREME(name, pick)                                                       \
    template <class Left, class Right>                                                         \
    KILN_OVERRIDE kiln_cuda::CommonInteger<Left, Right> name(Left a, Right b)                  \
    {                                                                                          \
        return kiln_cuda::pick<decltype(a + b)>(a, b);                                         \
    }                                                                                          \
    template <class Narrow>                                                                    \
    KILN_OVERRIDE __attribute__((enable_if(true, ""))) constexpr kiln_cuda::IfPromoted<Narrow> \
    name(Narrow a, Narrow b)                                                                   \
    {                                                                                          \
        return kiln_cuda::pick<decltype(a + b)>(a, b);                                         \
    }

KILN_INTEGER_EXTREME(min, lesser);
KILN_INTEGER_EXTREME(max, greater);

#undef KILN_INTEGER_EXTREME

#if defined(KILN_HOST_CODE) && !defined(KILN_HOST_RUNS)
/* On the host, HIP's min and max take only ints. <kiln/host/math.h> has the ones that can run. */
template <class Left, class Right> kiln_cuda::CommonReal<Left, Right> min(Left a, Right b);
template <class Left, class Right> kiln_cuda::CommonReal<Left, Right> max(Left a, Right b);
#endif

/* With HIP's overloads of __ffsll, a call on a uint64_t is ambiguous. */
KILN_OVERRIDE int __ffsll(long long x)
{
    return __builtin_ffsll(x);
}

KILN_OVERRIDE int __ffs(int x)
{
    return __builtin_ffs(x);
}

KILN_OVERRIDE int __popc(unsigned x)
{
    return __builtin_popcount(x);
}

KILN_OVERRIDE int __popcll(unsigned long long x)
{
    return __builtin_popcountll(x);
}

KILN_OVERRIDE unsigned __umul24(unsigned x, unsigned y)
{
    return (x & 0xffffff) * (y & 0xffffff);
}

KILN_OVERRIDE unsigned __fns(unsigned mask, unsigned base, int offset)
{
    return __fns32(mask, base, offset);
}

KILN_DEVICE_OVERRIDE long clock()
{
    return clock64();
}

/* These return an int, as in CUDA. HIP's return a bool. */
#define KILN_CLASSIFY(name, test)             \
    KILN_DEVICE_OVERRIDE int name(double x)   \
    {                                         \
        return test(x) != 0;                  \
    }                                         \
    KILN_DEVICE_OVERRIDE int name##f(float x) \
    {                                         \
        return test(x) != 0;                  \
    }

KILN_CLASSIFY(__finite, __builtin_isfinite);
KILN_CLASSIFY(__isinf, __builtin_isinf);
KILN_CLASSIFY(__isnan, __builtin_isnan);
KILN_CLASSIFY(__signbit, __builtin_signbit);

#undef KILN_CLASSIFY

KILN_OVERRIDE float __saturatef(float x)
{
    return kiln_cuda::saturate(x);
}

/* These conversions clamp to the integer's range. HIP's are casts, undefined out of range. */
#define KILN_TO_INTEGER(mode, name, Real, Integer)                        \
    KILN_OVERRIDE Integer name##_##mode(Real x)                           \
    {                                                                     \
        return kiln_cuda::to_integer<kiln_cuda::Round::mode, Integer>(x); \
    }

KILN_EACH_ROUNDING(KILN_TO_INTEGER, __float2int, float, int);
KILN_EACH_ROUNDING(KILN_TO_INTEGER, __float2uint, float, unsigned);
KILN_EACH_ROUNDING(KILN_TO_INTEGER, __float2ll, float, long long);
KILN_EACH_ROUNDING(KILN_TO_INTEGER, __float2ull, float, unsigned long long);
KILN_EACH_ROUNDING(KILN_TO_INTEGER, __double2int, double, int);
KILN_EACH_ROUNDING(KILN_TO_INTEGER, __double2uint, double, unsigned);
KILN_EACH_ROUNDING(KILN_TO_INTEGER, __double2ll, double, long long);
KILN_EACH_ROUNDING(KILN_TO_INTEGER, __double2ull, double, unsigned long long);

#undef KILN_TO_INTEGER

namespace kiln_hip
{
using ::ilogb;
using ::remquo;
} // namespace kiln_hip

/*
 * These follow NVIDIA where C leaves the result open. ilogb of a NaN is INT_MIN, and remquo keeps
 * three bits of the quotient where HIP's keeps seven.
 */
#define KILN_ILOGB_AND_REMQUO(Real, f)                                 \
    KILN_DEVICE_OVERRIDE int ilogb##f(Real x)                          \
    {                                                                  \
        return x != x ? -__INT_MAX__ - 1 : kiln_hip::ilogb(x);         \
    }                                                                  \
    KILN_DEVICE_OVERRIDE Real remquo##f(Real x, Real y, int *quotient) \
    {                                                                  \
        Real rest = kiln_hip::remquo(x, y, quotient);                  \
        *quotient %= 8;                                                \
        return rest;                                                   \
    }

KILN_ILOGB_AND_REMQUO(float, f);
KILN_ILOGB_AND_REMQUO(float, );
KILN_ILOGB_AND_REMQUO(double, );

#undef KILN_ILOGB_AND_REMQUO

namespace std
{
using ::ilogb;
using ::remquo;
} // namespace std

/*
 * The fast intrinsics, as CUDA defines them. HIP's __expf, __exp10f and __log2f do not handle
 * denormals. Its __powf and __fdividef are the slow functions, whose edge cases differ.
 */
KILN_OVERRIDE float __expf(float x)
{
    return __builtin_exp2f(x * 1.44269504f);
}

KILN_OVERRIDE float __exp10f(float x)
{
    return __builtin_exp2f(x * 3.32192809f);
}

KILN_OVERRIDE float __log2f(float x)
{
    return __builtin_log2f(x);
}

KILN_OVERRIDE float __powf(float x, float y)
{
    return __builtin_exp2f(y * __builtin_log2f(x));
}

/* The reciprocal instruction does not handle a denormal, so such a divisor is scaled up first. */
KILN_OVERRIDE float __fdividef(float x, float y)
{
    float scale = __builtin_fabsf(y) < __FLT_MIN__ ? 0x1p24f : 1.0f;
    return x * scale * __builtin_amdgcn_rcpf(y * scale);
}

#endif
