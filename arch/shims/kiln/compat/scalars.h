/* Scalar functions that HIP also has, with another result type or another answer at the edges. */
#ifndef KILN_COMPAT_SCALARS_H
#define KILN_COMPAT_SCALARS_H

#include <kiln/compat/convert.h>

namespace kiln_cuda
{
template <class Value> constexpr bool is_integer = __is_integral(Value) || __is_enum(Value);

template <class Left, class Right>
using CommonInteger =
    typename Enable<is_integer<Left> && is_integer<Right>, decltype(Left() + Right())>::Type;

template <class Left, class Right, class Sum = decltype(Left() + Right())>
using CommonReal = typename Enable<__is_floating_point(Sum), Sum>::Type;
} // namespace kiln_cuda

/* Integers of two types meet as they do in a sum. HIP makes doubles of them. */
template <class Left, class Right>
KILN_OVERRIDE kiln_cuda::CommonInteger<Left, Right> min(Left a, Right b)
{
    return kiln_cuda::lesser<decltype(a + b)>(a, b);
}

template <class Left, class Right>
KILN_OVERRIDE kiln_cuda::CommonInteger<Left, Right> max(Left a, Right b)
{
    return kiln_cuda::greater<decltype(a + b)>(a, b);
}

#ifdef KILN_HOST_CODE
/* On the host, HIP's take only an int. */
template <class Left, class Right> kiln_cuda::CommonReal<Left, Right> min(Left a, Right b);
template <class Left, class Right> kiln_cuda::CommonReal<Left, Right> max(Left a, Right b);
#endif

/* HIP's overloads leave a uint64_t ambiguous. */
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

KILN_OVERRIDE unsigned __sad(int x, int y, unsigned z)
{
    return unsigned(kiln_cuda::greater(x, y)) - kiln_cuda::lesser(x, y) + z;
}

KILN_OVERRIDE float __double2float_rz(double x)
{
    return kiln_cuda::redirect<kiln_cuda::Round::rz>(float(x), x - float(x));
}

KILN_OVERRIDE float __saturatef(float x)
{
    return kiln_cuda::saturate(x);
}

/* These saturate, where HIP's are casts, undefined out of range. */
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

#endif
