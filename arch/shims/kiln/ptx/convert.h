/* PTX's `cvt` among the integers, the floats of 16 bits or more, and tf32. */
#ifndef KILN_PTX_CONVERT_H
#define KILN_PTX_CONVERT_H

#include <kiln/ptx/float_form.h>

namespace kiln_ptx
{

struct dot_rna;
struct dot_s2;
struct dot_s4;
struct dot_u2;

template <class Form, class To, class From> KILN_INLINE To convert_integer(From a)
{
    using kiln_cuda::Limits;
    if constexpr (has<Form, dot_sat>) {
        /* These are the ends of the range that both types hold. */
        constexpr From highest = kiln_cuda::lesser<u64>(Limits<To>::highest, Limits<From>::highest);
        constexpr From lowest = kiln_cuda::greater<s64>(Limits<To>::lowest, Limits<From>::lowest);
        a = kiln_cuda::lesser(kiln_cuda::greater(a, lowest), highest);
    }
    return To(a);
}

/* `cvt.pack`. Clamps a and b to fields of that width, and shifts them into the bottom of c. */
template <int width, bool is_signed> KILN_INLINE u32 pack_fields(s32 a, s32 b, u32 c)
{
    constexpr s32 mask = (1 << width) - 1, highest = mask >> is_signed, lowest = highest - mask;
    u32 upper = kiln_cuda::lesser(kiln_cuda::greater(a, lowest), highest) & mask;
    u32 lower = kiln_cuda::lesser(kiln_cuda::greater(b, lowest), highest) & mask;
    return (c << width | upper) << width | lower;
}

template <class Integer> KILN_INLINE u32 pack_integers(s32 a, s32 b, u32 c)
{
    return pack_fields<8 * sizeof(Integer), kiln_cuda::Limits<Integer>::is_signed>(a, b, c);
}

/* Integers of 2 and 4 bits are named by qualifiers, since no register has such a type. */
template <class Form> KILN_INLINE u32 pack_short_fields(s32 a, s32 b, u32 c)
{
    constexpr int width = has<Form, dot_u2, dot_s2> ? 2 : 4;
    constexpr bool is_signed = has<Form, dot_s2, dot_s4>;
    return pack_fields<width, is_signed>(a, b, c);
}

namespace floats
{

template <Round mode, class Real, class Integer> KILN_INLINE Real rounded_integer(Integer a)
{
    if constexpr (sizeof(Real) == 2) {
        return kiln_cuda::narrow<mode, Real>(a);
    } else if constexpr (mode == Round::rn || sizeof(Integer) < sizeof(Real)) {
        return Real(a);
    } else {
        /* The type's highest integer rounds up to a power of two that the type cannot hold. */
        Real nearest = Real(a);
        bool is_beyond = nearest == Real(kiln_cuda::Limits<Integer>::highest);
        Integer back = kiln_cuda::clamp_to_integer<Integer>(nearest);
        return kiln_cuda::redirect<mode>(nearest, is_beyond ? -1 : (a > back) - (a < back));
    }
}

template <class Form, class To, class Integer> KILN_INLINE To from_integer(Integer a)
{
    return clamped<Form>(rounded_integer<rounding<Form>, To>(a));
}

/*
 * Prepares a number for rounding to an integer. A denormal matters only when rounding up or down,
 * and then the least normal number does as well, and is never flushed.
 */
template <class Form, class Real> KILN_INLINE Real before_rounding(Real a)
{
    if (rounding<Form> == Round::rn || rounding<Form> == Round::rz)
        return a;
    if (!has<Form, dot_ftz> && hardware_flushes<Real>() && is_denormal(a))
        return from_bits<Real>(sign_bits(a) | least_normal_bits<Real>);
    return apply_ftz<Form>(a);
}

template <class Form, class Integer, class Real> KILN_INLINE Integer to_integer(Real a)
{
    using Wide = typename kiln_cuda::Choose<sizeof(Real) == 8, f64, f32>::Type;
    return kiln_cuda::to_integer<rounding<Form>, Integer>(Wide(operand(before_rounding<Form>(a))));
}

template <class Form, class Real> KILN_INLINE Real to_whole(Real a)
{
    auto whole = kiln_cuda::round_to_whole<rounding<Form>>(operand(before_rounding<Form>(a)));
    return clamped<Form>(Real(whole));
}

/*
 * Rounds a float that is not a NaN to a format that has its range and `dropped` fewer digits. The
 * result's lowest bits are left for the caller to drop. No kernel's mode affects this.
 */
template <class Form, int dropped> KILN_INLINE u32 round_digits(f32 a)
{
    constexpr u32 unit = 1 << dropped;
    bool is_away = rounding<Form> == (sign_bits(a) ? Round::rd : Round::ru);
    u32 bias = has<Form, dot_rna>  ? unit / 2
               : has<Form, dot_rn> ? unit / 2 - 1 + (bits_of(a) >> dropped & 1)
                                   : is_away * (unit - 1);
    return bits_of(a) + bias;
}

/* Only gfx950 has an instruction for this. The compiler's code for the rest keeps a NaN's bits. */
template <class Form> KILN_INLINE bf16 to_bf16(f32 a)
{
#ifdef __gfx950__
    if (has<Form, dot_rn> && !hardware_flushes<f32>())
        return bf16(a);
#endif
    u32 bits = round_digits<Form, 16>(a);
    return from_bits<bf16>((__builtin_isnan(a) ? bits_of(canonical_nan<f32>()) : bits) >> 16);
}

/* Says whether the hardware may treat a denormal float in another way than the conversion does. */
template <class Form, class To, class From> KILN_INLINE bool conversion_needs_doubles(From a)
{
    if constexpr (__is_same(From, f64)) {
        bool may_differ = !__is_same(To, f64) && (has<Form, dot_ftz> || hardware_flushes<f32>());
        return may_differ && any_within<f64>(bits_of(0x1p-126), a);
    } else {
        /* To nearest, a half is zero in any case, and a float or a bf16 keeps the bits. */
        constexpr bool is_safe = rounding<Form> == Round::rn && !has<Form, dot_sat>;
        return (!is_safe || __is_same(To, f64)) && hardware_flushes<From>() && is_denormal(a);
    }
}

/*
 * .ftz applies only to a source or a result that is a float. Unlike the reference, NVIDIA's GPUs
 * ignore it when they convert to f16.
 */
template <class Form, class To, class From> KILN_INLINE To convert(From a)
{
    if (!__is_same(From, f64) && !__is_same(From, f16) && !__is_same(To, f16))
        a = apply_ftz<Form>(a);
    if constexpr (__is_same(From, f32) && __is_same(To, bf16))
        return clamped<Form>(to_bf16<Form>(a));
    constexpr bool flushes_result = __is_same(To, f32) && has<Form, dot_ftz>;
    if (KILN_RARELY((conversion_needs_doubles<Form, To>(a))))
        return result_of_double<Form, To, flushes_result>(to_double(a));
    return clamped<Form>(rounded<rounding<Form>, To>(a));
}

/* The first source goes to the upper half. */
template <class Form, class Halves> KILN_INLINE Halves convert_two(f32 upper, f32 lower)
{
    return {convert<Form, Element<Halves>>(lower), convert<Form, Element<Halves>>(upper)};
}

/*
 * tf32 is a float whose 13 lowest bits are zero. For .rna, NVIDIA's GPUs only cut a NaN's bits, and
 * take a step back from it for .satfinite as they do from an infinity.
 */
template <class Form> KILN_INLINE tf32 to_tf32(f32 a)
{
    constexpr u32 unit = 1 << 13;
    u32 result = (__builtin_isnan(a) ? bits_of(a) : round_digits<Form, 13>(a)) & -unit;
    if (has<Form, dot_satfinite> && !__builtin_isfinite(from_bits<f32>(result)))
        result -= unit;
    if (has<Form, dot_relu> && sign_bits(a))
        result = 0;
    if (!has<Form, dot_rna> && __builtin_isnan(a))
        result = bits_of(canonical_nan<f32>()) & -unit;
    return tf32(result);
}

} // namespace floats
} // namespace kiln_ptx

#endif
