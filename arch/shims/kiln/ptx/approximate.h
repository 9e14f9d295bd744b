/*
 * PTX's approximate instructions, on AMD's own. Those have the same special values, and flush
 * denormal floats in every mode. So a form without .ftz scales its operand or its result.
 */
#ifndef KILN_PTX_APPROXIMATE_H
#define KILN_PTX_APPROXIMATE_H

#include <kiln/ptx/float_arithmetic.h>

namespace kiln_ptx::floats
{

/* Returns a * 2^power, and keeps denormals whatever the kernel's mode. */
KILN_INLINE f32 scaled(f32 a, int power)
{
    if (!hardware_flushes<f32>())
        return __builtin_ldexpf(a, power);
    if (KILN_RARELY(power != 0 && magnitude_bits(a) != 0))
        return from_double<Round::rn, f32, false>(__builtin_ldexp(to_double(a), power));
    return a;
}

/* Returns the power of two that makes an operand normal, if the form keeps denormals. */
template <class Form> KILN_INLINE int lift_of(f32 a)
{
    return !has<Form, dot_ftz> && is_denormal(a) ? 32 : 0;
}

template <class Form> KILN_INLINE f32 approximate_rcp(f32 a)
{
    int power = !has<Form, dot_ftz> && __builtin_fabsf(a) > 0x1p126f ? -32 : lift_of<Form>(a);
    return scaled(__builtin_amdgcn_rcpf(scaled(a, power)), power);
}

template <class Form> KILN_INLINE f32 approximate_sqrt(f32 a)
{
    int power = lift_of<Form>(a);
    return __builtin_ldexpf(__builtin_amdgcn_sqrtf(scaled(a, power)), -power / 2);
}

template <class Form> KILN_INLINE f32 approximate_rsqrt(f32 a)
{
    int power = lift_of<Form>(a);
    return __builtin_ldexpf(__builtin_amdgcn_rsqf(scaled(a, power)), power / 2);
}

template <class Form> KILN_INLINE f32 approximate_lg2(f32 a)
{
    int power = lift_of<Form>(a);
    return __builtin_amdgcn_logf(scaled(a, power)) - power;
}

/* PTX defines this as a * (1 / b), in which the reciprocal of more than 2^126 is zero. */
template <class Form> KILN_INLINE f32 approximate_div(f32 a, f32 b)
{
    if (has<Form, dot_ftz>)
        return flushed(flushed_operand(a) * __builtin_amdgcn_rcpf(b));
    int power = lift_of<Form>(b);
    return compute<Form, Product>(scaled(a, power), __builtin_amdgcn_rcpf(scaled(b, power)));
}

/*
 * AMD's sine and cosine take an angle in turns, and may keep denormals. 1 / 2pi is in two parts,
 * because its error as one float would use up a third of what PTX allows.
 */
KILN_INLINE f32 turns_of(f32 radians)
{
    return __builtin_fmaf(radians, 0x1.45f30p-3f, radians * 0x1.b72722p-25f);
}

template <class Form> KILN_INLINE f32 approximate_sin(f32 a)
{
    return apply_ftz<Form>(__builtin_amdgcn_sinf(turns_of(a)));
}

template <class Form> KILN_INLINE f32 approximate_cos(f32 a)
{
    return __builtin_amdgcn_cosf(turns_of(a));
}

template <class Form, class Value> KILN_INLINE Value approximate_ex2(Value a)
{
    if constexpr (is_pair<Value>) {
        return {approximate_ex2<Form>(a.x), approximate_ex2<Form>(a.y)};
    } else if constexpr (has<Form, dot_ftz> || __is_same(Value, f16)) {
        return Value(__builtin_amdgcn_exp2f(operand(a)));
    } else {
        bool is_tiny = a < -126;
        return scaled(__builtin_amdgcn_exp2f(a + (is_tiny ? 64.0f : 0.0f)), is_tiny ? -64 : 0);
    }
}

/*
 * The formula loses digits near zero, where the operand itself is the better answer. Where the two
 * meet, each is off by less than 1 part in 2^14. PTX allows 1 in 2^11.
 */
template <class Form, class Value> KILN_INLINE Value approximate_tanh(Value a)
{
    if constexpr (is_pair<Value>) {
        return {approximate_tanh<Form>(a.x), approximate_tanh<Form>(a.y)};
    } else {
        constexpr f32 twice_log2_e = 2.88539008f;
        f32 x = operand(a), growth = __builtin_amdgcn_exp2f(x * twice_log2_e);
        f32 formula = __builtin_fmaf(-2, __builtin_amdgcn_rcpf(growth + 1), 1);
        return __builtin_fabsf(x) < 0x1p-7f ? a : Value(formula);
    }
}

/* The .ftz forms for doubles read only the operand's upper word. */
KILN_INLINE f64 upper_word(f64 a)
{
    return flushed(from_bits<f64>(bits_of(a) >> 32 << 32));
}

KILN_INLINE f64 rounded_to_upper_word(f64 a)
{
    f64 nearest = from_bits<f64>(bits_of(a) + 0x80000000);
    return upper_word(a != a ? canonical_nan<f64>() : nearest);
}

KILN_INLINE f64 rough_rcp(f64 a)
{
    return rounded_to_upper_word(__builtin_amdgcn_rcp(upper_word(a)));
}

KILN_INLINE f64 rough_rsqrt(f64 a)
{
    return rounded_to_upper_word(__builtin_amdgcn_rsq(upper_word(a)));
}

} // namespace kiln_ptx::floats

#endif
