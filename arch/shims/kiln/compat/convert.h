/* Conversions between numeric types, in each of IEEE 754's four rounding directions. */
#ifndef KILN_COMPAT_CONVERT_H
#define KILN_COMPAT_CONVERT_H

#include <kiln/compat/fences.h>

#define KILN_EACH_DIRECTION(define, ...) \
    define(rz, __VA_ARGS__);             \
    define(rd, __VA_ARGS__);             \
    define(ru, __VA_ARGS__)
#define KILN_EACH_ROUNDING(define, ...) \
    define(rn, __VA_ARGS__);            \
    KILN_EACH_DIRECTION(define, __VA_ARGS__)

namespace kiln_cuda
{

/* The directions, named by CUDA's suffixes: to nearest even, toward zero, down and up. */
enum class Round { rn, rz, rd, ru };

/*
 * Turns a result that was rounded to nearest into the one that `mode` would give. `error` is the
 * exact result minus `nearest`, and only its sign is used.
 */
template <Round mode, class Real, class Error> KILN_INLINE Real redirect(Real nearest, Error error)
{
    Bits<Real> bits = bits_of(nearest);
    bool negative = bits >> (8 * sizeof(Real) - 1);
    bool up = error > 0 && (mode == Round::ru || (mode == Round::rz && negative));
    bool down = error < 0 && (mode == Round::rd || (mode == Round::rz && !negative));
    if (up || down)
        bits += up == negative ? -1 : 1;
    return from_bits<Real>(bits);
}

/*
 * Rounds `nearest + error` to odd: an inexact sum becomes the neighbouring float whose last bit is
 * set. Rounding that float to a narrower type gives the same result as rounding the sum only once.
 */
template <class Error> KILN_INLINE float round_to_odd(float nearest, Error error)
{
    return from_bits<float>(bits_of(redirect<Round::rz>(nearest, error)) |
                            (error < 0 || error > 0));
}

KILN_INLINE float to_odd_float(float x)
{
    return x;
}

KILN_INLINE float to_odd_float(double x)
{
    return round_to_odd(float(x), x - float(x));
}

template <class Integer> KILN_INLINE float to_odd_float(Integer x)
{
    if (sizeof(Integer) <= 2)
        return float(x);
    Bits<Integer> magnitude = x < 0 ? -Bits<Integer>(x) : Bits<Integer>(x);
    int dropped = greater(0, 40 - __builtin_clzll(magnitude | 1));
    unsigned kept = magnitude >> dropped;
    kept |= Bits<Integer>(kept) << dropped != magnitude;
    return __builtin_ldexpf(x < 0 ? -float(kept) : float(kept), dropped);
}

/* Converts any number to _Float16 or __bf16, with a single rounding. */
template <Round mode, class Narrow, class Number> KILN_INLINE Narrow narrow(Number number)
{
    /* An integer that a float cannot hold exactly overflows _Float16, so a plain cast will do. */
    constexpr bool plain = __is_same(Narrow, _Float16) && __is_integral(Number);
    float x = plain ? float(number) : to_odd_float(number);
    if constexpr (__is_same(Narrow, _Float16) && __is_same(Number, float))
        x = before_narrowing(x);
    Narrow nearest = Narrow(x);
    return redirect<mode>(nearest, (x > float(nearest)) - (x < float(nearest)));
}

template <Round mode, class Real> KILN_INLINE Real round_to_whole(Real x)
{
    return mode == Round::rn   ? __builtin_elementwise_roundeven(x)
           : mode == Round::rz ? __builtin_elementwise_trunc(x)
           : mode == Round::rd ? __builtin_elementwise_floor(x)
                               : __builtin_elementwise_ceil(x);
}

/*
 * Clamps to the type's range, and drops the fraction. As on NVIDIA's GPUs, a NaN gives 0, or only
 * the top bit if either type has 64 bits. It converts through a vector of one element, because a
 * plain cast may be compiled to clamp again.
 */
template <class Integer, class Real> KILN_INLINE Integer clamp_to_integer(Real x)
{
    typedef Real Reals __attribute__((ext_vector_type(1)));
    typedef Integer Integers __attribute__((ext_vector_type(1)));
    constexpr Integer lowest = Limits<Integer>::lowest, highest = Limits<Integer>::highest;
    constexpr bool wide = sizeof(Integer) == 8 || sizeof(Real) == 8;
    Integer result = __builtin_convertvector(Reals{x}, Integers)[0];
    result = x <= Real(lowest) ? lowest : result;
    result = x >= Real(highest) ? highest : result;
    return x != x ? Integer(Bits<Integer>(wide) << (8 * sizeof(Integer) - 1)) : result;
}

template <Round mode, class Integer, class Real> KILN_INLINE Integer to_integer(Real x)
{
    return clamp_to_integer<Integer>(round_to_whole<mode>(x));
}

/* Clamps to [+0, 1]; NaN gives +0. */
template <class Real> KILN_INLINE Real saturate(Real x)
{
    return x > Real(0) ? lesser(x, Real(1)) : Real(0);
}

} // namespace kiln_cuda

#endif
