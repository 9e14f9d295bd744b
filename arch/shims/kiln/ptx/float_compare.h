/* PTX's float instructions that do not round: comparisons, tests, extremes and changes of sign. */
#ifndef KILN_PTX_FLOAT_COMPARE_H
#define KILN_PTX_FLOAT_COMPARE_H

#include <kiln/ptx/float_form.h>
#include <kiln/ptx/predicates.h>

namespace kiln_ptx
{

struct dot_NaN;
struct dot_abs;
struct dot_equ;
struct dot_finite;
struct dot_geu;
struct dot_gtu;
struct dot_infinite;
struct dot_leu;
struct dot_ltu;
struct dot_nan;
struct dot_neu;
struct dot_notanumber;
struct dot_num;
struct dot_number;
struct dot_subnormal;
struct dot_xorsign;

namespace floats
{

template <class Form, class Real> KILN_INLINE bool are_related(Real a, Real b)
{
    return has<Form, dot_eq>    ? a == b
           : has<Form, dot_ne>  ? __builtin_islessgreater(a, b)
           : has<Form, dot_lt>  ? a < b
           : has<Form, dot_le>  ? a <= b
           : has<Form, dot_gt>  ? a > b
           : has<Form, dot_ge>  ? a >= b
           : has<Form, dot_equ> ? !__builtin_islessgreater(a, b)
           : has<Form, dot_neu> ? a != b
           : has<Form, dot_ltu> ? !(a >= b)
           : has<Form, dot_leu> ? !(a > b)
           : has<Form, dot_gtu> ? !(a <= b)
           : has<Form, dot_geu> ? !(a < b)
                                : __builtin_isunordered(a, b) == has<Form, dot_nan>;
}

/* Says whether the hardware would flush an operand that the instruction must keep. */
template <class Form, class Real> KILN_INLINE bool would_lose(Real a, Real b)
{
    return !has<Form, dot_ftz> && hardware_flushes<Real>() && (is_denormal(a) | is_denormal(b));
}

template <class Form, class Real> KILN_INLINE bool compare(Real a, Real b)
{
    if (KILN_RARELY(would_lose<Form>(a, b)))
        return are_related<Form>(to_double(a), to_double(b));
    if constexpr (has<Form, dot_ftz>)
        return are_related<Form>(flushed_operand(a), flushed_operand(b));
    else
        return are_related<Form>(operand(a), operand(b));
}

/* `set`. Each half of a pair gives 16 bits of the result. */
template <class Form, class Result, class Value> KILN_INLINE Result set(Value a, Value b, pred c)
{
    if constexpr (is_pair<Value>) {
        using Half = typename kiln_cuda::Choose<is_pair<Result>, Element<Value>, u16>::Type;
        Packed<Half> halves = {set<Form, Half>(a.x, b.x, c), set<Form, Half>(a.y, b.y, c)};
        return __builtin_bit_cast(Result, halves);
    } else {
        return truth_as<Result>(combine<Form>(compare<Form>(a, b), c));
    }
}

/* `setp`. The second result is for the opposite test, or for the upper halves of pairs. */
template <class Form, class Value> KILN_INLINE void setp(pred &p, pred &q, Value a, Value b, pred c)
{
    if constexpr (is_pair<Value>) {
        p = combine<Form>(compare<Form>(a.x, b.x), c);
        q = combine<Form>(compare<Form>(a.y, b.y), c);
    } else {
        bool holds = compare<Form>(a, b);
        p = combine<Form>(holds, c);
        q = combine<Form>(!holds, c);
    }
}

/* The test of `slct`. */
template <class Form> KILN_INLINE bool is_at_least_zero(f32 c)
{
    return compare<Qualifiers<dot_ge>>(apply_ftz<Form>(c), 0.0f);
}

/* PTX counts zeros as normal numbers. */
template <class Form, class Real> KILN_INLINE bool testp(Real a)
{
    return has<Form, dot_finite>       ? __builtin_isfinite(a)
           : has<Form, dot_infinite>   ? __builtin_isinf(a)
           : has<Form, dot_number>     ? !__builtin_isnan(a)
           : has<Form, dot_notanumber> ? __builtin_isnan(a)
           : has<Form, dot_subnormal>  ? is_denormal(a)
                                       : __builtin_isfinite(a) && !is_denormal(a);
}

/* The compiler may negate two floats by one packed subtraction, which the hardware may flush. */
template <class Form, class Value> KILN_INLINE Value neg(Value a)
{
    if constexpr (__is_same(Value, f32) && !has<Form, dot_ftz>) {
        if (hardware_flushes<f32>() && is_denormal(a)) {
            u32 sign_and_fraction = bits_of(a) & ~infinity_bits<f32>;
            return from_bits<f32>(sign_and_fraction ^ sign_bit<f32>);
        }
    }
    return negated(apply_ftz<Form>(a));
}

using kiln_cuda::Extreme;
using kiln_cuda::hardware_extreme;

/* Applies the qualifiers to `result`, which is the hardware's extreme of a and b or their sizes. */
template <class Form, Extreme which, class Real>
KILN_INLINE Real finish_extreme(Real result, Real a, Real b)
{
    if (KILN_RARELY(would_lose<Form>(a, b))) {
        Real left = has<Form, dot_abs> ? absolute(a) : a;
        Real right = has<Form, dot_abs> ? absolute(b) : b;
        f64 wide = hardware_extreme<which>(to_double(left), to_double(right));
        result = wide == to_double(left) ? left : right;
    }
    result = apply_ftz<Form>(result);
    if (has<Form, dot_xorsign>)
        result = from_bits<Real>(magnitude_bits(result) | (sign_bits(a) ^ sign_bits(b)));
    bool gives_nan = has<Form, dot_NaN> && __builtin_isunordered(operand(a), operand(b));
    return gives_nan ? canonical_nan<Real>() : result;
}

template <class Form, Extreme which, class Value> KILN_INLINE Value extreme(Value a, Value b)
{
    Value result = has<Form, dot_abs> ? hardware_extreme<which>(absolute(a), absolute(b))
                                      : hardware_extreme<which>(a, b);
    if constexpr (is_pair<Value>)
        return {finish_extreme<Form, which>(result.x, a.x, b.x),
                finish_extreme<Form, which>(result.y, a.y, b.y)};
    else
        return finish_extreme<Form, which>(result, a, b);
}

template <class Form, Extreme which> KILN_INLINE f32 extreme(f32 a, f32 b, f32 c)
{
    return extreme<Form, which>(extreme<Form, which>(a, b), c);
}

} // namespace floats
} // namespace kiln_ptx

#endif
