/*
 * Arithmetic with a named rounding, such as __fadd_rn and __dmul_rz. Each function rounds once, and
 * is never fused with a neighbouring operation. A directed rounding starts from the nearest result,
 * and moves it by one step if the sign of its error calls for that.
 */
#ifndef KILN_COMPAT_ROUNDING_H
#define KILN_COMPAT_ROUNDING_H

#include <kiln/compat/convert.h>
#include <kiln/compat/math_fixes.h>

#define KILN_UNFUSED _Pragma("clang fp contract(off) reassociate(off)")

namespace kiln_cuda
{

/* Returns the rounding error of a sum, a + b - sum, exactly. */
template <class Real> KILN_INLINE Real sum_error(Real a, Real b, Real sum)
{
    KILN_UNFUSED
    bool ordered = __builtin_elementwise_abs(a) >= __builtin_elementwise_abs(b);
    return ordered ? b - (sum - a) : a - (sum - b);
}

/*
 * Splits a number into fraction * 2^exponent. Products of fractions cannot overflow or underflow.
 */
struct Split {
    double fraction;
    int exponent;
    KILN_INLINE explicit Split(double x) { fraction = __builtin_frexp(x, &exponent); }
};

/* Returns a number that has the sign of the exact a * b - c. */
KILN_INLINE double product_error(double a, double b, double c)
{
    Split left(a), right(b);
    double scaled = __builtin_ldexp(c, -left.exponent - right.exponent);
    return __builtin_fma(left.fraction, right.fraction, -scaled);
}

/* A double holds the product of two floats exactly. */
KILN_INLINE double product_error(float a, float b, float c)
{
    return double(a) * double(b) - double(c);
}

template <Round mode, class Real> KILN_INLINE Real add(Real a, Real b)
{
    KILN_UNFUSED
    Real sum = a + b;
    if (mode == Round::rd && sum == 0) /* When rounding down, x - x is -0. */
        return from_bits<Real>((bits_of(a) | bits_of(b)) & bits_of(Real(-0.0)));
    return redirect<mode>(sum, sum_error(a, b, sum));
}

template <Round mode, class Real> KILN_INLINE Real multiply(Real a, Real b)
{
    KILN_UNFUSED
    Real product = a * b;
    return redirect<mode>(product, product_error(a, b, product));
}

/*
 * divide() and square_root() compute in double, which no fast-math option makes approximate. For
 * floats, the compiler narrows the operation again.
 */
template <Round mode, class Real> KILN_INLINE Real divide(Real a, Real b)
{
    KILN_UNFUSED
    Real quotient = Real(double(a) / double(b));
    bool out_of_range = quotient == 0 || __builtin_isinf(quotient);
    double excess = out_of_range ? quotient * b - a : product_error(quotient, b, a);
    bool exact = __builtin_isinf(b) || b == 0;
    return redirect<mode>(quotient, exact ? 0 : b < 0 ? excess : -excess);
}

template <Round mode, class Real> KILN_INLINE Real square_root(Real x)
{
    Real root = Real(__builtin_sqrt(double(x)));
    return redirect<mode>(root, -product_error(root, root, x));
}

template <Round mode> KILN_INLINE float multiply_add(float a, float b, float c)
{
    KILN_UNFUSED
    float nearest = __builtin_fmaf(a, b, c);
    double product = double(a) * b, sum = product + c;
    if (mode == Round::rd && sum == 0)
        return float(add<mode>(product, double(c)));
    double error = sum != nearest ? sum - nearest : sum_error(product, double(c), sum);
    return redirect<mode>(nearest, error);
}

/*
 * Returns a number that has the sign of the exact a * b + c - nearest, for finite operands. It
 * scales everything by the product's exponent. A term that is far smaller than the other then
 * counts only by its sign.
 */
KILN_INLINE double fused_error(double a, double b, double c, double nearest)
{
    KILN_UNFUSED
    Split left(a), right(b), term(c);
    int scale = left.exponent + right.exponent, distance = term.exponent - scale;
    double high = left.fraction * right.fraction;
    if (c != 0 && distance > 200)
        return high;
    double low = __builtin_fma(left.fraction, right.fraction, -high);
    double addend = __builtin_ldexp(term.fraction, greater(distance, -200));
    double sum = __builtin_fma(left.fraction, right.fraction, addend);
    double scaled = __builtin_ldexp(nearest, -scale), minor = addend + low, major = high + minor;
    if (sum != scaled)
        return sum - scaled;
    return (major - sum) + sum_error(high, minor, major) + sum_error(addend, low, minor);
}

template <Round mode> KILN_INLINE double multiply_add(double a, double b, double c)
{
    KILN_UNFUSED
    double nearest = __builtin_fma(a, b, c);
    if (a == 0 || b == 0)
        return add<mode>(a * b, c);
    if (!__builtin_isfinite(a) || !__builtin_isfinite(b) || !__builtin_isfinite(c))
        return nearest;
    double error = fused_error(a, b, c, nearest);
    return mode == Round::rd && nearest == 0 && error == 0 ? -0.0 : redirect<mode>(nearest, error);
}

} // namespace kiln_cuda

#define KILN_ROUNDED(DECLARE, Real, name, parameters, operation, mode, ...) \
    DECLARE Real name##_##mode parameters                                   \
    {                                                                       \
        return kiln_cuda::operation<kiln_cuda::Round::mode>(__VA_ARGS__);   \
    }

#define KILN_ARITHMETIC(mode, DECLARE, prefix, Real)                                  \
    KILN_ROUNDED(DECLARE, Real, prefix##add, (Real a, Real b), add, mode, a, b);      \
    KILN_ROUNDED(DECLARE, Real, prefix##sub, (Real a, Real b), add, mode, a, -b);     \
    KILN_ROUNDED(DECLARE, Real, prefix##mul, (Real a, Real b), multiply, mode, a, b); \
    KILN_ROUNDED(DECLARE, Real, prefix##div, (Real a, Real b), divide, mode, a, b);   \
    KILN_ROUNDED(DECLARE, Real, prefix##rcp, (Real x), divide, mode, Real(1), x);     \
    KILN_ROUNDED(DECLARE, Real, prefix##sqrt, (Real x), square_root, mode, x)

#define KILN_MULTIPLY_ADD(mode, name, Real) \
    KILN_ROUNDED(KILN_SUPPLY, Real, name, (Real a, Real b, Real c), multiply_add, mode, a, b, c)

KILN_ARITHMETIC(rn, KILN_OVERRIDE, __f, float);
KILN_ARITHMETIC(rn, KILN_OVERRIDE, __d, double);
KILN_EACH_DIRECTION(KILN_ARITHMETIC, KILN_SUPPLY, __f, float);
KILN_EACH_DIRECTION(KILN_ARITHMETIC, KILN_SUPPLY, __d, double);
KILN_EACH_DIRECTION(KILN_MULTIPLY_ADD, __fmaf, float);
KILN_EACH_DIRECTION(KILN_MULTIPLY_ADD, __fma, double);
KILN_EACH_ROUNDING(KILN_MULTIPLY_ADD, __fmaf_ieee, float);

#undef KILN_ROUNDED
#undef KILN_ARITHMETIC
#undef KILN_MULTIPLY_ADD

KILN_OVERRIDE float __frsqrt_rn(float x)
{
    KILN_UNFUSED
    return float(1 / __builtin_sqrt(double(x)));
}

/* HIP's version turns a double that is too large for a float into an infinity. */
KILN_OVERRIDE float __double2float_rz(double x)
{
    return kiln_cuda::redirect<kiln_cuda::Round::rz>(float(x), x - float(x));
}

KILN_SUPPLY float __tanhf(float x)
{
    return tanhf(x);
}

#endif
