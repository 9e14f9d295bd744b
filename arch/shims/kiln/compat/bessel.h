/*
 * Replaces HIP's Bessel functions, in both dialects. HIP's jn always runs its recurrence upwards,
 * which loses every digit once the order exceeds |x|, and its yn turns an overflow into NaN. A
 * negative order gives NaN, as in CUDA.
 */
#ifndef KILN_COMPAT_BESSEL_H
#define KILN_COMPAT_BESSEL_H

#include <kiln/compat/base.h>

/* These keep HIP's own functions callable: a using-declaration ignores later overloads. */
namespace kiln_hip
{
using ::cyl_bessel_i1;
using ::j1;
using ::j1f;
} // namespace kiln_hip

namespace kiln_cuda
{

/*
 * Runs the recurrence f(k + 1) = 2k / x * f(k) - f(k - 1), which both J and Y obey. `below` and
 * `current` start as the values of orders 0 and 1.
 */
KILN_INLINE double bessel_upwards(int order, double x, double below, double current)
{
    if (order <= 0)
        return order == 0 ? below : __builtin_nan("");
    for (int k = 1; k < order && !__builtin_isinf(current); k++) {
        double above = 2.0 * k / x * current - below;
        below = current;
        current = above;
    }
    return current;
}

/*
 * Computes J by Miller's algorithm. It runs the recurrence downwards from an order far above
 * `order` and |x|, and scales the result so that J(0) + 2 J(2) + 2 J(4) + ... is 1.
 */
KILN_INLINE double bessel_downwards(unsigned order, double x)
{
    double turn = __builtin_fmax(order, __builtin_fabs(x));
    unsigned k = unsigned(turn + 10 + __builtin_sqrt(160 * turn));
    /* Above |x| the values would overflow, so this carries the ratio J(k) / J(k - 1). */
    double ratio = 0, wanted = 1, even_sum = 0;
    for (; k > __builtin_fabs(x); k--) {
        ratio = x / (2.0 * k - x * ratio);
        even_sum = (even_sum + (k % 2 == 0)) * ratio;
        wanted *= k <= order ? ratio : 1;
    }
    /* From here on, every value is in units of the J(k) just reached. */
    double above = ratio, current = 1;
    for (; k > 0; k--) {
        even_sum += k % 2 == 0 ? current : 0;
        double below = 2.0 * k / x * current - above;
        above = current;
        current = below;
        wanted = k - 1 == order ? current : wanted;
    }
    return wanted / (current + 2 * even_sum);
}

} // namespace kiln_cuda

/* HIP's j1 drops the sign of a zero. */
KILN_DEVICE_OVERRIDE double j1(double x)
{
    return x == 0 ? x : kiln_hip::j1(x);
}

KILN_DEVICE_OVERRIDE float j1f(float x)
{
    return x == 0 ? x : kiln_hip::j1f(x);
}

/* This function is odd, so it is computed on |x|. HIP's gives NaN for most negative doubles. */
KILN_DEVICE_OVERRIDE double cyl_bessel_i1(double x)
{
    return __builtin_copysign(kiln_hip::cyl_bessel_i1(__builtin_fabs(x)), x);
}

/* Miller's algorithm is right for any x, but takes over |x| steps, so a large x goes upwards. */
KILN_DEVICE_OVERRIDE double jn(int order, double x)
{
    if (order >= 0 && __builtin_fabs(x) < __builtin_fmax(order, 32))
        return kiln_cuda::bessel_downwards(order, x);
    return kiln_cuda::bessel_upwards(order, x, j0(x), j1(x));
}

KILN_DEVICE_OVERRIDE double yn(int order, double x)
{
    return kiln_cuda::bessel_upwards(order, x, y0(x), y1(x));
}

/* The float versions compute in double. In float, every few orders would lose a digit. */
KILN_DEVICE_OVERRIDE float jnf(int order, float x)
{
    return float(jn(order, double(x)));
}

KILN_DEVICE_OVERRIDE float ynf(int order, float x)
{
    return float(yn(order, double(x)));
}

#endif
