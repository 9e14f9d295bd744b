/* PTX's arithmetic that is correctly rounded, on floats of every type and on pairs of them. */
#ifndef KILN_PTX_FLOAT_ARITHMETIC_H
#define KILN_PTX_FLOAT_ARITHMETIC_H

#include <kiln/ptx/float_form.h>

namespace kiln_ptx::floats
{

/* Adds so that rounding the sum to a narrower type, by `mode`, rounds the exact sum only once. */
template <Round mode> KILN_INLINE f64 sum_to_round(f64 a, f64 b)
{
    if (mode != Round::rn)
        return kiln_cuda::add<mode>(a, b);
    f64 below = kiln_cuda::add<Round::rd>(a, b);
    return bits_of(below) & 1 ? below : kiln_cuda::add<Round::ru>(a, b);
}

/*
 * An operation has three functions. `nearest` takes numbers or pairs, and `directed` takes floats
 * or doubles. `in_doubles` takes narrower numbers as doubles, and leaves the rounding to its
 * caller.
 *
 * PTX lets a product and a sum be fused only if neither names its rounding. For bf16 they are never
 * fused, since the compiler would then round twice.
 */
struct Sum {
    template <class Form, class Value> static KILN_INLINE Value nearest(Value a, Value b)
    {
        if constexpr (has_bf16<Value>) {
            return kiln_cuda::unfused_sum(a, b);
        } else if constexpr (has<Form, dot_rn>) {
            KILN_UNFUSED
            return a + b;
        } else {
            return a + b;
        }
    }
    template <Round mode, class Real> static KILN_INLINE Real directed(Real a, Real b)
    {
        return kiln_cuda::add<mode>(a, b);
    }
    /* A double has so many more digits that rounding to nearest twice does no harm here. */
    template <Round mode> static KILN_INLINE f64 in_doubles(f64 a, f64 b)
    {
        return kiln_cuda::add<mode>(a, b);
    }
};

struct Difference {
    template <class Form, class Value> static KILN_INLINE Value nearest(Value a, Value b)
    {
        return Sum::nearest<Form>(a, negated(b));
    }
    template <Round mode, class Real> static KILN_INLINE Real directed(Real a, Real b)
    {
        return Sum::directed<mode>(a, -b);
    }
    template <Round mode> static KILN_INLINE f64 in_doubles(f64 a, f64 b)
    {
        return Sum::in_doubles<mode>(a, -b);
    }
};

struct Product {
    template <class Form, class Value> static KILN_INLINE Value nearest(Value a, Value b)
    {
        if constexpr (has_bf16<Value>) {
            return kiln_cuda::unfused_product(a, b);
        } else if constexpr (has<Form, dot_rn>) {
            KILN_UNFUSED
            return a * b;
        } else {
            return a * b;
        }
    }
    template <Round mode, class Real> static KILN_INLINE Real directed(Real a, Real b)
    {
        return kiln_cuda::multiply<mode>(a, b);
    }
    template <Round> static KILN_INLINE f64 in_doubles(f64 a, f64 b) { return a * b; }
};

struct MultiplyAdd {
    template <class Form, class Value> static KILN_INLINE Value nearest(Value a, Value b, Value c)
    {
        if constexpr (has_bf16<Value>)
            return kiln_cuda::fused(a, b, c);
        else
            return __builtin_elementwise_fma(a, b, c);
    }
    template <Round mode, class Real> static KILN_INLINE Real directed(Real a, Real b, Real c)
    {
        return kiln_cuda::multiply_add<mode>(a, b, c);
    }
    template <Round mode> static KILN_INLINE f64 in_doubles(f64 a, f64 b, f64 c)
    {
        return sum_to_round<mode>(a * b, c);
    }
};

struct Quotient {
    template <class Form, class Real> static KILN_INLINE Real nearest(Real a, Real b)
    {
        return directed<Round::rn>(a, b);
    }
    template <Round mode, class Real> static KILN_INLINE Real directed(Real a, Real b)
    {
        return kiln_cuda::divide<mode>(a, b);
    }
    template <Round> static KILN_INLINE f64 in_doubles(f64 a, f64 b) { return a / b; }
};

struct Root {
    template <class Form, class Real> static KILN_INLINE Real nearest(Real a)
    {
        return directed<Round::rn>(a);
    }
    template <Round mode, class Real> static KILN_INLINE Real directed(Real a)
    {
        return kiln_cuda::square_root<mode>(a);
    }
    template <Round> static KILN_INLINE f64 in_doubles(f64 a) { return __builtin_sqrt(a); }
};

/*
 * Says whether the hardware's result may be wrong because it treats denormals in another way than
 * the instruction does. With no operand below 2^-40, and no divisor above 2^80, neither the result
 * nor its rounding error can be a denormal.
 */
template <class Form, class Operation, class Value, class... Sources>
KILN_INLINE bool needs_doubles(Value result, Sources... sources)
{
    using Real = Element<Value>;
    constexpr u32 exponent_unit = least_normal_bits<Real>;
    if (!hardware_flushes<Real>())
        return has<Form, dot_ftz> && any_within<Real>(exponent_unit, result, sources...);
    bool has_tiny = any_within<Real>(Bits<Real>((127 - 40) * exponent_unit), sources...);
    if constexpr (__is_same(Operation, Quotient))
        return (has_tiny | ... | (magnitude_bits(sources) > (127 + 80) * exponent_unit));
    return has_tiny;
}

template <class Form, class Operation, class Value, class... More>
KILN_INLINE Value by_hardware(Value a, More... more)
{
    if constexpr (rounding<Form> == Round::rn)
        return Operation::template nearest<Form>(a, more...);
    else if constexpr (is_pair<Value>)
        return {by_hardware<Form, Operation>(a.x, more.x...),
                by_hardware<Form, Operation>(a.y, more.y...)};
    else
        return Operation::template directed<rounding<Form>>(a, more...);
}

template <class Form, class Operation, class Value, class... More>
KILN_INLINE Value by_doubles(Value a, More... more)
{
    if constexpr (is_pair<Value>)
        return {by_doubles<Form, Operation>(a.x, more.x...),
                by_doubles<Form, Operation>(a.y, more.y...)};
    else
        return result_of_double<Form, Value>(Operation::template in_doubles<rounding<Form>>(
            to_double(apply_ftz<Form>(a)), to_double(apply_ftz<Form>(more))...));
}

template <class Form, class Operation, class Value, class... More>
KILN_INLINE Value compute(Value a, More... more)
{
    Value result = by_hardware<Form, Operation>(a, more...);
    /* A sum near zero is exact, so there is only one way to flush it. */
    constexpr bool is_sum = __is_same(Operation, Sum) || __is_same(Operation, Difference);
    if (is_sum && rounding<Form> == Round::rn && has<Form, dot_ftz> &&
        hardware_flushes<Element<Value>>())
        return clamped<Form>(apply_ftz<Form>(result));
    if constexpr (!__is_same(Value, f64)) {
        if (KILN_RARELY((needs_doubles<Form, Operation>(result, a, more...))))
            return by_doubles<Form, Operation>(a, more...);
    }
    return clamped<Form>(result);
}

} // namespace kiln_ptx::floats

#endif
