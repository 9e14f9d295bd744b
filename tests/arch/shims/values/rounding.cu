// Arithmetic in each rounding direction, in float and double.
#include "probe.cuh"

#define ARITHMETIC(prefix, a, b)      \
    EACH_ROUNDING(prefix##add, a, b); \
    EACH_ROUNDING(prefix##sub, a, b); \
    EACH_ROUNDING(prefix##sub, a, a); \
    EACH_ROUNDING(prefix##mul, a, b); \
    EACH_ROUNDING(prefix##div, a, b); \
    EACH_ROUNDING(prefix##rcp, a);    \
    EACH_ROUNDING(prefix##sqrt, a);   \
    p.note(prefix##sub_rn(prefix##mul_rn(a, a), b))

static INLINE void exercise(Probe &p)
{
    float a = p.real(), b = p.real(), c = p.real();
    double x = p.wide_real(), y = p.wide_real();
    ARITHMETIC(__f, a, b);
    ARITHMETIC(__d, x, y);
    EACH_ROUNDING(__fmaf, a, b, c);
    EACH_ROUNDING(__fmaf_ieee, a, b, -__fmul_rn(a, b));
    p.note(__frsqrt_rn(a));
    double z = p.wide_real();
    EACH_ROUNDING(__fma, x, y, z);
    EACH_ROUNDING(__fma, x, y, -__dmul_rn(x, y));
    EACH_ROUNDING(__fma, x, 1.0, y);
}
