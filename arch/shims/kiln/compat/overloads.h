/* The overloads that decide, otherwise than HIP's, whether a sum is made in floats or in doubles.
 */
#ifndef KILN_COMPAT_OVERLOADS_H
#define KILN_COMPAT_OVERLOADS_H

#include <kiln/compat/math_fixes.h>

/* As the C++ standard says, and nvcc does. */
KILN_OVERRIDE double pow(float x, int exponent)
{
    return pow(double(x), double(exponent));
}

/* An enumerator is no integer to that rule. */
template <class Real, class Enum>
KILN_OVERRIDE typename kiln_cuda::Enable<__is_floating_point(Real) && __is_enum(Enum), Real>::Type
pow(Real x, Enum exponent)
{
    return pow(x, Real(exponent));
}

namespace std
{
using ::pow;
}

/* CUDA has plain functions for a float with a double, so a half may stand for the float. */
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

/* CUDA's functions beyond C's take a float by their plain names too. HIP has only the double's. */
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
