/* Conversions between numeric types, in each of IEEE 754's four rounding directions. */
#ifndef KILN_COMPAT_CONVERT_H
#define KILN_COMPAT_CONVERT_H

#include <kiln/compat/base.h>

#define KILN_EACH_DIRECTION(define, ...) \
    define(rz, __VA_ARGS__);             \
    define(rd, __VA_ARGS__);             \
    define(ru, __VA_ARGS__)
#define KILN_EACH_ROUNDING(define, ...) \
    define(rn, __VA_ARGS__);            \
    KILN_EACH_DIRECTION(define, __VA_ARGS__)

namespace kiln_cuda
{

/* CUDA's suffixes: to nearest even, toward zero, down and up. */
enum class Round { rn, rz, rd, ru };

/* Redirects a result that was rounded to nearest. Only the sign of `error`, the exact result minus
 * `nearest`, is used. */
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

/* The float next to `nearest + error` whose last bit is set, unless that sum is exact. Rounding it
 * again to a narrower type gives what rounding the sum once would. */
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

/* Any number to _Float16 or __bf16, rounded once. */
template <Round mode, class Narrow, class Number> KILN_INLINE Narrow narrow(Number number)
{
    /* An integer that float cannot hold is far beyond _Float16 too. */
    constexpr bool plain = __is_same(Narrow, _Float16) && __is_integral(Number);
    float x = plain ? float(number) : to_odd_float(number);
    Narrow nearest = Narrow(x);
    return redirect<mode>(nearest, (x > float(nearest)) - (x < float(nearest)));
}

/* Saturates. NaN gives 0, or the top bit alone if either type has 64 bits, as on NVIDIA's GPUs. */
template <Round mode, class Integer, class Real> KILN_INLINE Integer to_integer(Real x)
{
    constexpr Integer lowest = Limits<Integer>::lowest, highest = Limits<Integer>::highest;
    constexpr bool wide = sizeof(Integer) == 8 || sizeof(Real) == 8;
    if (x != x)
        return Integer(Bits<Integer>(wide) << (8 * sizeof(Integer) - 1));
    Real whole = mode == Round::rn   ? __builtin_elementwise_roundeven(x)
                 : mode == Round::rz ? __builtin_elementwise_trunc(x)
                 : mode == Round::rd ? __builtin_elementwise_floor(x)
                                     : __builtin_elementwise_ceil(x);
    return whole <= Real(lowest) ? lowest : whole >= Real(highest) ? highest : Integer(whole);
}

/* Clamps to [+0, 1]; NaN gives +0. */
template <class Real> KILN_INLINE Real saturate(Real x)
{
    return x > Real(0) ? lesser(x, Real(1)) : Real(0);
}

} // namespace kiln_cuda

#endif
