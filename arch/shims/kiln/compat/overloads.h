/* CUDA's math overloads that differ from HIP's in whether they compute in float or in double. */
#ifndef KILN_COMPAT_OVERLOADS_H
#define KILN_COMPAT_OVERLOADS_H

#include <kiln/compat/math_fixes.h>

/* A float to an integer power is computed in double, as the C++ standard says and nvcc does. */
KILN_DEVICE_OVERRIDE double pow(float x, int exponent)
{
    return pow(double(x), double(exponent));
}

/* That rule does not apply to an enumerator as the exponent, so a float stays a float. */
template <class Real, class Enum>
KILN_DEVICE_OVERRIDE
    typename kiln_cuda::Enable<__is_floating_point(Real) && __is_enum(Enum), Real>::Type
    pow(Real x, Enum exponent)
{
    return pow(x, Real(exponent));
}

namespace std
{
using ::pow;
}

/*
 * CUDA declares these for a float with a double, not as templates, so a half converts to the float.
 */
#define KILN_MIXED(name)                       \
    KILN_SUPPLY double name(float a, double b) \
    {                                          \
        return name(double(a), b);             \
    }                                          \
    KILN_SUPPLY double name(double a, float b) \
    {                                          \
        return name(a, double(b));             \
    }

KILN_MIXED(min);
KILN_MIXED(max);
KILN_MIXED(copysign);

#undef KILN_MIXED

/*
 * CUDA overloads its non-standard math functions for float, under the names without the suffix f.
 * HIP has only the double versions under those names.
 */
#define KILN_OF_FLOAT(name)          \
    KILN_SUPPLY float(name)(float x) \
    {                                \
        return name##f(x);           \
    }
#define KILN_OF_ORDER(name)                    \
    KILN_SUPPLY float name(int order, float x) \
    {                                          \
        return name##f(order, x);              \
    }
#define KILN_TWO_RESULTS(name)                                 \
    KILN_SUPPLY void name(float x, float *sine, float *cosine) \
    {                                                          \
        name##f(x, sine, cosine);                              \
    }

KILN_OF_FLOAT(rsqrt);
KILN_OF_FLOAT(rcbrt);
KILN_OF_FLOAT(exp10);
KILN_OF_FLOAT(sinpi);
KILN_OF_FLOAT(cospi);
KILN_OF_FLOAT(erfinv);
KILN_OF_FLOAT(erfcinv);
KILN_OF_FLOAT(erfcx);
KILN_OF_FLOAT(normcdf);
KILN_OF_FLOAT(normcdfinv);
KILN_OF_FLOAT(j0);
KILN_OF_FLOAT(j1);
KILN_OF_FLOAT(y0);
KILN_OF_FLOAT(y1);
KILN_OF_FLOAT(cyl_bessel_i0);
KILN_OF_FLOAT(cyl_bessel_i1);
KILN_OF_ORDER(jn);
KILN_OF_ORDER(yn);
KILN_TWO_RESULTS(sincos);
KILN_TWO_RESULTS(sincospi);

#undef KILN_OF_FLOAT
#undef KILN_OF_ORDER
#undef KILN_TWO_RESULTS

#endif
