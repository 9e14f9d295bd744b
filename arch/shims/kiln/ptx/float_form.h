/* What many of PTX's float instructions share: roundings, .ftz, signs and clamps. */
#ifndef KILN_PTX_FLOAT_FORM_H
#define KILN_PTX_FLOAT_FORM_H

#include <kiln/ptx/denormals.h>
#include <kiln/ptx/form.h>

namespace kiln_ptx
{

struct dot_ftz;
struct dot_relu;
struct dot_rm;
struct dot_rmi;
struct dot_rn;
struct dot_rp;
struct dot_rpi;
struct dot_rz;
struct dot_rzi;
struct dot_sat;
struct dot_satfinite;

namespace floats
{

using kiln_cuda::absolute;
using kiln_cuda::has_bf16;
using kiln_cuda::negated;

template <class Value>
constexpr bool is_pair = __is_same(Value, f16x2) || __is_same(Value, bf16x2) ||
                         __is_same(Value, f32x2);

template <class Value> struct ElementOf : kiln_cuda::Identity<Value> {
};
template <class Real> struct ElementOf<Packed<Real>> : kiln_cuda::Identity<Real> {
};
template <class Value> using Element = typename ElementOf<Value>::Type;

template <class Form>
constexpr Round rounding = has<Form, dot_rz, dot_rzi>   ? Round::rz
                           : has<Form, dot_rm, dot_rmi> ? Round::rd
                           : has<Form, dot_rp, dot_rpi> ? Round::ru
                                                        : Round::rn;

template <class Form, class Value> KILN_INLINE Value apply_ftz(Value x)
{
    if constexpr (!has<Form, dot_ftz>)
        return x;
    else if constexpr (is_pair<Value>)
        return {flushed(x.x), flushed(x.y)};
    else
        return flushed(x);
}

/* PTX's canonical NaN has every bit set but the sign. */
template <class Real> KILN_INLINE Real canonical_nan()
{
    return from_bits<Real>(sign_bit<Real> - 1);
}

/* Applies .sat, .relu and .satfinite to a result. The hardware may flush it only for .sat. */
template <class Form, class Value> KILN_INLINE Value clamped(Value x)
{
    if constexpr (!has<Form, dot_sat, dot_relu, dot_satfinite>) {
        return x;
    } else if constexpr (is_pair<Value>) {
        return {clamped<Form>(x.x), clamped<Form>(x.y)};
    } else if constexpr (has<Form, dot_sat>) {
        return kiln_cuda::saturate(x);
    } else {
        if (has<Form, dot_satfinite>)
            x = from_bits<Value>(bits_of(x) - (magnitude_bits(x) == infinity_bits<Value>));
        if (has<Form, dot_relu>)
            x = __builtin_isnan(operand(x)) ? canonical_nan<Value>() : sign_bits(x) ? Value(0) : x;
        return x;
    }
}

/* Finishes an instruction that was done in doubles. */
template <class Form, class Real, bool flushes = has<Form, dot_ftz>>
KILN_INLINE Real result_of_double(f64 x)
{
    if constexpr (has<Form, dot_sat>)
        return from_double<rounding<Form>, Real, flushes>(kiln_cuda::saturate(x));
    else
        return clamped<Form>(from_double<rounding<Form>, Real, flushes>(x));
}

} // namespace floats
} // namespace kiln_ptx

#endif
