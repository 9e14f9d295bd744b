/*
 * Replaces the math functions whose result in HIP is wrong by C's or IEEE 754's rules, and not
 * merely different from NVIDIA's. Both dialects use these.
 */
#ifndef KILN_COMPAT_MATH_FIXES_H
#define KILN_COMPAT_MATH_FIXES_H

#include <kiln/compat/bessel.h>

/* These keep HIP's own functions callable: a using-declaration ignores later overloads. */
namespace kiln_hip
{
using ::cospi;
using ::cospif;
using ::expm1;
using ::expm1f;
using ::log1p;
using ::log1pf;
using ::normcdfinv;
using ::normcdfinvf;
using ::sinpi;
using ::sinpif;
} // namespace kiln_hip

/* C++ has each function for floats twice: with the suffix f, and under the double's name. */
#define KILN_STANDARD_FUNCTIONS(Real, f)                                                       \
    /* HIP's expm1 and log1p drop the sign of a zero. */                                       \
    KILN_DEVICE_OVERRIDE Real expm1##f(Real x)                                                 \
    {                                                                                          \
        return x == 0 ? x : kiln_hip::expm1##f(x);                                             \
    }                                                                                          \
    KILN_DEVICE_OVERRIDE Real log1p##f(Real x)                                                 \
    {                                                                                          \
        return x == 0 ? x : kiln_hip::log1p##f(x);                                             \
    }                                                                                          \
    /* HIP's scalbln keeps only the low 32 bits of the exponent. */                            \
    KILN_DEVICE_OVERRIDE Real scalbln##f(Real x, long exponent)                                \
    {                                                                                          \
        return ldexp##f(x, exponent > 9999 ? 9999 : exponent < -9999 ? -9999 : int(exponent)); \
    }

KILN_STANDARD_FUNCTIONS(float, f);
KILN_STANDARD_FUNCTIONS(float, );
KILN_STANDARD_FUNCTIONS(double, );

#undef KILN_STANDARD_FUNCTIONS

namespace std
{
using ::expm1;
using ::log1p;
using ::scalbln;
} // namespace std

#if HIP_VERSION_MAJOR < 7
/* HIP's tgammaf errs by three times CUDA's bound, and loses the sign when it underflows. */
KILN_DEVICE_OVERRIDE float tgammaf(float x)
{
    return float(tgamma(double(x)));
}

KILN_DEVICE_OVERRIDE float tgamma(float x)
{
    return tgammaf(x);
}

namespace std
{
using ::tgamma;
}
#endif

/*
 * These fix the sign of a zero result, which in HIP follows the quadrant. A zero sine has the sign
 * of x, and the other zeros are positive. Adding +0 turns -0 into +0 and changes nothing else.
 */
#define KILN_SIGNED_ZEROS(Real, f)                                          \
    KILN_DEVICE_OVERRIDE Real sinpi##f(Real x)                              \
    {                                                                       \
        Real sine = kiln_hip::sinpi##f(x);                                  \
        return sine == 0 ? __builtin_copysign##f(0, x) : sine;              \
    }                                                                       \
    KILN_DEVICE_OVERRIDE Real cospi##f(Real x)                              \
    {                                                                       \
        return kiln_hip::cospi##f(x) + 0;                                   \
    }                                                                       \
    KILN_DEVICE_OVERRIDE void sincospi##f(Real x, Real *sine, Real *cosine) \
    {                                                                       \
        *sine = sinpi##f(x);                                                \
        *cosine = cospi##f(x);                                              \
    }                                                                       \
    KILN_DEVICE_OVERRIDE Real normcdfinv##f(Real x)                         \
    {                                                                       \
        return kiln_hip::normcdfinv##f(x) + 0;                              \
    }

KILN_SIGNED_ZEROS(float, f);
KILN_SIGNED_ZEROS(double, );

#undef KILN_SIGNED_ZEROS

/*
 * HIP's norm and rnorm square the elements as they are, which overflows or underflows long before
 * the result does. These versions first scale the elements by a power of two. As in hypot, an
 * infinite element decides the result even if another is NaN.
 */
#define KILN_NORM(Real, f, name, root, sign)                           \
    KILN_DEVICE_OVERRIDE Real name##f(int count, const Real *elements) \
    {                                                                  \
        Real largest = 0, sum = 0;                                     \
        for (int i = 0; i < count; i++)                                \
            largest = fmax##f(largest, fabs##f(elements[i]));          \
        if (__builtin_isinf(largest))                                  \
            return root##f(largest);                                   \
        int exponent;                                                  \
        frexp##f(largest, &exponent);                                  \
        for (int i = 0; i < count; i++) {                              \
            Real scaled = ldexp##f(elements[i], -exponent);            \
            sum += scaled * scaled;                                    \
        }                                                              \
        return ldexp##f(root##f(sum), sign exponent);                  \
    }

KILN_NORM(float, f, norm, sqrt, +);
KILN_NORM(double, , norm, sqrt, +);
KILN_NORM(float, f, rnorm, rsqrt, -);
KILN_NORM(double, , rnorm, rsqrt, -);

#undef KILN_NORM

#endif
