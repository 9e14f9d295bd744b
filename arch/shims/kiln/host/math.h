/*
 * The math functions that CUDA has on the host, and that the C library may lack. Most compute in
 * long double, whose spare bits absorb the errors of simple formulas.
 */
#ifndef KILN_HOST_MATH_H
#define KILN_HOST_MATH_H

#include <kiln/compat/base.h>

namespace kiln_host
{

constexpr long double pi = 3.14159265358979323846264338327950288L;
constexpr long double root_of_pi = 1.77245385090551602729816748334114518L;
constexpr long double root_of_two = 1.41421356237309504880168872420969808L;

/* The reductions of x here and in cospi are exact, so that multiples of 1/2 give exact results. */
inline long double sinpi(long double x)
{
    long double turn = remainderl(x, 2), size = fabsl(turn);
    if (size == 0 || size == 1)
        return copysignl(0, x);
    return copysignl(sinl(pi * (size > 0.5 ? 1 - size : size)), turn);
}

inline long double cospi(long double x)
{
    return sinl(pi * (0.5 - fabsl(remainderl(x, 2))));
}

/* For a large x, erfc would underflow, so this sums the asymptotic series. */
inline long double erfcx(long double x)
{
    if (!(x > 26))
        return expl(x * x) * erfcl(x);
    long double sum = 1;
    for (int odd = 19; odd > 0; odd -= 2)
        sum = 1 - sum * odd / (2 * x * x);
    return sum / (x * root_of_pi);
}

/*
 * Finds the x for which erf(x) is y and erfc(|x|) is `tail`, by Newton's method. It uses whichever
 * of the two is the smaller, since the other may have been rounded.
 */
inline long double invert_erf(long double y, long double tail)
{
    if (!(tail > 0))
        return tail == 0 ? copysignl(HUGE_VALL, y) : NAN;
    bool is_central = tail > 0.5;
    long double x = is_central ? fabsl(y) : sqrtl(-logl(tail));
    for (int step = 0; step < 6; step++) {
        long double shortfall =
            is_central ? (fabsl(y) - erfl(x)) * expl(x * x) : logl(erfcl(x) / tail) * erfcx(x);
        x += shortfall * root_of_pi / 2;
    }
    return copysignl(x, y);
}

inline long double erfcinv(long double x)
{
    return invert_erf(1 - x, x > 1 ? 2 - x : x);
}

template <class Left, class Right>
using Common = typename kiln_cuda::Enable<__is_arithmetic(Left) && __is_arithmetic(Right),
                                          decltype(Left() + Right())>::Type;

} // namespace kiln_host

/* The enable_if puts these level with the shims' overloads for the device, which have one too. */
#define KILN_HOST_MATH KILN_HOST_SUPPLY __attribute__((enable_if(true, "")))
#define KILN_HOST_FUNCTION(name, result)  \
    KILN_HOST_MATH double name(double x)  \
    {                                     \
        return result;                    \
    }                                     \
    KILN_HOST_MATH float name##f(float x) \
    {                                     \
        return name(double(x));           \
    }

KILN_HOST_FUNCTION(rsqrt, 1 / sqrt(x));
KILN_HOST_FUNCTION(rcbrt, 1 / cbrtl(x));
KILN_HOST_FUNCTION(sinpi, kiln_host::sinpi(x));
KILN_HOST_FUNCTION(cospi, kiln_host::cospi(x));
KILN_HOST_FUNCTION(erfcx, kiln_host::erfcx(x));
KILN_HOST_FUNCTION(erfinv, kiln_host::invert_erf(x, 1 - fabsl(x)));
KILN_HOST_FUNCTION(erfcinv, kiln_host::erfcinv(x));
KILN_HOST_FUNCTION(normcdf, erfcl(-x / kiln_host::root_of_two) / 2);
KILN_HOST_FUNCTION(normcdfinv, -kiln_host::root_of_two *kiln_host::erfcinv(2.0L * x));

KILN_HOST_MATH void sincospi(double x, double *sine, double *cosine)
{
    *sine = sinpi(x);
    *cosine = cospi(x);
}

KILN_HOST_MATH void sincospif(float x, float *sine, float *cosine)
{
    *sine = sinpif(x);
    *cosine = cospif(x);
}

#undef KILN_HOST_MATH
#undef KILN_HOST_FUNCTION

/*
 * On the host, HIP's min and max take only ints, and would cut any other number down to one. These
 * give the type that a sum would have. If one operand is a NaN, they return the other.
 */
#define KILN_HOST_EXTREME(name, pick)                                                       \
    template <class Left, class Right> kiln_host::Common<Left, Right> name(Left a, Right b) \
    {                                                                                       \
        using Result = decltype(a + b);                                                     \
        if constexpr (__is_floating_point(Result))                                          \
            return std::f##name(Result(a), Result(b));                                      \
        else                                                                                \
            return kiln_cuda::pick<Result>(a, b);                                           \
    }

KILN_HOST_EXTREME(min, lesser);
KILN_HOST_EXTREME(max, greater);

#undef KILN_HOST_EXTREME

#endif
