/* Arithmetic on the compiler's two 16-bit types, rounded as CUDA's is. */
#ifndef KILN_COMPAT_FLOAT16_NATIVE_H
#define KILN_COMPAT_FLOAT16_NATIVE_H

#include <kiln/compat/rounding.h>

#ifdef KILN_HOST_PASS
#include <kiln/host/float16.h>
#endif

namespace kiln_cuda
{

/* Returns the same number in a type that the hardware computes with. Only bf16s need another. */
template <class Value> KILN_INLINE Value operand(Value x)
{
    return x;
}

/*
 * Widens a bf16 by hand. The compiler's conversion is the same shift, but it then assumes that any
 * NaN is quiet. AMD's maximum and minimum would return a signalling NaN, where CUDA's ignore it.
 */
KILN_INLINE float operand(__bf16 x)
{
    return from_bits<float>(unsigned(bits_of(x)) << 16);
}

KILN_INLINE Packed<float> operand(Packed<__bf16> x)
{
    return __builtin_bit_cast(Packed<float>,
                              Packed<unsigned>{bits_of(x) << 16, bits_of(x) & 0xffff0000});
}

/* Tells whether a type is bf16 or a pair of them. */
template <class Value>
constexpr bool has_bf16 = __is_same(Value, __bf16) || __is_same(Value, Packed<__bf16>);

template <class Real> KILN_INLINE bool is_denormal(Real x)
{
    return __builtin_isfpclass(operand(x), 0x90); /* Negative or positive subnormal. */
}

/* These three convert to float, for arithmetic that is the source's own. */
KILN_INLINE float widened(_Float16 x)
{
    return before_widening(x);
}

KILN_INLINE float widened(__bf16 x)
{
    return operand(x);
}

/* One fence serves both halves, so that an instruction can still read the upper one in place. */
template <class Narrow, class Pair> KILN_INLINE float2 widened_pair(const Pair &pair)
{
    unsigned bits = copy_bytes<unsigned>(pair);
    if constexpr (__is_same(Narrow, _Float16))
        bits = before_widening(bits);
    return make_float2(operand(from_bits<Narrow>(bits)), operand(from_bits<Narrow>(bits >> 16)));
}

KILN_INLINE Packed<unsigned> words_of(Packed<float> x)
{
    return __builtin_bit_cast(Packed<unsigned>, x);
}

/* Keeps the upper halves of two floats. */
KILN_INLINE Packed<__bf16> upper_halves(Packed<unsigned> bits)
{
    using Halves = unsigned short __attribute__((ext_vector_type(4)));
    Packed<unsigned short> upper = __builtin_bit_cast(Halves, bits).yw;
    return __builtin_bit_cast(Packed<__bf16>, upper);
}

/*
 * Rounds two results of arithmetic on bf16s. A tie goes away from zero if `away` is 1. This is
 * shorter than the compiler's conversion, because such a result needs no test for NaN: a NaN is an
 * operand's or the hardware's own, and neither has a bit in its lower half that could carry.
 */
KILN_INLINE Packed<__bf16> round_results(Packed<float> results, Packed<unsigned> away)
{
    Packed<unsigned> bits = words_of(results) + 0x7fff + away;
#ifdef KILN_HOST_PASS
    bits = results == results ? bits : 0x7fff0000;
#endif
    return upper_halves(bits);
}

/* Returns the lowest bits that a bf16 keeps of two floats. */
KILN_INLINE Packed<unsigned> lowest_kept_bits(Packed<float> x)
{
    return words_of(x) >> 16 & 1;
}

/* Undoes operand() for a result of arithmetic, rounding to nearest even. */
KILN_INLINE Packed<__bf16> rounded(Packed<float> results)
{
#ifdef __gfx950__
    return __builtin_convertvector(results, Packed<__bf16>);
#else
    return round_results(results, lowest_kept_bits(results));
#endif
}

KILN_INLINE __bf16 rounded(float result)
{
    return __bf16(result);
}

template <class Halves> KILN_INLINE Halves rounded(Halves result)
{
    return result;
}

/* From here on, Narrow is either 16-bit type or a Packed pair of one. Value may be wider too. */

template <class Narrow> KILN_INLINE Narrow unfused_sum(Narrow a, Narrow b)
{
    KILN_UNFUSED
    return rounded(decltype(operand(a))(operand(a) + operand(b)));
}

/* A sum of halves may fuse with a product. One of bf16s may not, since it would round twice. */
template <class Narrow> KILN_INLINE Narrow fusable_sum(Narrow a, Narrow b)
{
    if constexpr (has_bf16<Narrow>)
        return unfused_sum(a, b);
    else
        return a + b;
}

template <class Narrow> KILN_INLINE Narrow unfused_product(Narrow a, Narrow b)
{
    KILN_UNFUSED
    return rounded(decltype(operand(a))(operand(a) * operand(b)));
}

KILN_INLINE _Float16 fused(_Float16 a, _Float16 b, _Float16 c)
{
    return __builtin_fmaf16(a, b, c);
}

KILN_INLINE Packed<_Float16> fused(Packed<_Float16> a, Packed<_Float16> b, Packed<_Float16> c)
{
    return __builtin_elementwise_fma(a, b, c);
}

/*
 * Rounding to float first is harmless, unless it makes a tie that the exact sum is not. The
 * operands have so few bits that this needs a product which is itself the tie, and a c so small
 * that it is lost altogether. What was lost then breaks the tie.
 */
KILN_INLINE Packed<__bf16> fused(Packed<__bf16> a, Packed<__bf16> b, Packed<__bf16> c)
{
    KILN_UNFUSED
    Packed<float> sum = __builtin_elementwise_fma(operand(a), operand(b), operand(c));
    Packed<float> kept = __builtin_elementwise_fma(-operand(a), operand(b), sum);
    Packed<unsigned> c_points_away = ~(words_of(sum) ^ words_of(operand(c))) >> 31;
    return round_results(sum, kept == operand(c) ? lowest_kept_bits(sum) : c_points_away);
}

KILN_INLINE __bf16 fused(__bf16 a, __bf16 b, __bf16 c)
{
    return fused(Packed<__bf16>(a), Packed<__bf16>(b), Packed<__bf16>(c)).x;
}

/* These two change only sign bits. */
template <class Value> KILN_INLINE Value negated(Value x)
{
    if constexpr (has_bf16<Value>)
        return from_bits<Value>(bits_of(x) ^ Bits<Value>(0x80008000));
    else
        return -x;
}

template <class Value> KILN_INLINE Value absolute(Value x)
{
    if constexpr (has_bf16<Value>)
        return from_bits<Value>(bits_of(x) & Bits<Value>(0x7fff7fff));
    else
        return __builtin_elementwise_abs(x);
}

/* Undoes operand() for a value that needs no rounding. */
template <class Value, class Operand> KILN_INLINE Value exactly(Operand x)
{
    if constexpr (__is_same(Value, Packed<__bf16>))
        return upper_halves(words_of(x));
    else if constexpr (__is_same(Value, __bf16))
        return from_bits<Value>(bits_of(x) >> 16);
    else
        return x;
}

enum class Extreme { min, max };

/*
 * Passes over a NaN, and takes -0 as less than +0. The hardware does that only for a quiet NaN, and
 * the compiler does not make NaNs quiet when it joins two extremes into one instruction.
 */
template <Extreme which, class Value> KILN_INLINE Value hardware_extreme(Value a, Value b)
{
    auto x = __builtin_elementwise_canonicalize(operand(a));
    auto y = __builtin_elementwise_canonicalize(operand(b));
    return exactly<Value>(which == Extreme::min ? __builtin_elementwise_min(x, y)
                                                : __builtin_elementwise_max(x, y));
}

/*
 * Returns the larger or the smaller operand, where +0 is larger than -0. A NaN is passed over, or
 * with `keeps_nan` the result is a NaN.
 */
template <Extreme which, bool keeps_nan, class Narrow>
KILN_INLINE Narrow extreme(Narrow a, Narrow b)
{
    [[maybe_unused]] constexpr bool larger = which == Extreme::max;
    auto x = operand(a), y = operand(b), nan = operand(from_bits<Narrow>(Bits<Narrow>(0x7fff7fff)));
#ifdef KILN_HOST_PASS
    auto chosen = (larger ? x > y : x < y) || y != y ? x : y;
    Bits<Narrow> zero = larger ? bits_of(a) & bits_of(b) : bits_of(a) | bits_of(b);
    chosen = x == y ? operand(from_bits<Narrow>(zero)) : chosen == chosen ? chosen : nan;
#else
#if __has_builtin(__builtin_elementwise_maximum)
    if (keeps_nan)
        return exactly<Narrow>(larger ? __builtin_elementwise_maximum(x, y)
                                      : __builtin_elementwise_minimum(x, y));
#endif
    auto chosen = hardware_extreme<which>(x, y);
#endif
    if (keeps_nan)
        chosen = x != x || y != y ? nan : chosen;
    return exactly<Narrow>(chosen);
}

/*
 * Does as saturate() for a result of arithmetic, which is never a signalling NaN. For halves this
 * becomes a bit of the instruction before.
 */
template <class Narrow> KILN_INLINE Narrow clamp_to_unit(Narrow a)
{
#ifdef KILN_HOST_PASS
    return exactly<Narrow>(saturate(operand(a)));
#else
    decltype(operand(a)) x = operand(a), zero = 0, one = 1;
    return exactly<Narrow>(__builtin_elementwise_min(__builtin_elementwise_max(x, zero), one));
#endif
}

/* Returns a pair whose halves are each 1.0 for true or 0.0 for false. */
template <class Pair, class Narrow> KILN_INLINE Pair pair_of_truths(bool low, bool high)
{
    Narrow halves[] = {Narrow(float(low)), Narrow(float(high))};
    return copy_bytes<Pair>(halves);
}

/* Computes ReLU: a negative number gives +0, and a NaN stays a NaN. */
template <class Narrow> KILN_INLINE Narrow rectify(Narrow x)
{
    return extreme<Extreme::max, true>(x, from_bits<Narrow>(0));
}

} // namespace kiln_cuda

#endif
