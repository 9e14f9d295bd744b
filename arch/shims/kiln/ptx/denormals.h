/*
 * Denormals, which PTX keeps or flushes in each instruction, and AMD's GPUs in a whole kernel.
 *
 * nvcc's -ftz=true and --use_fast_math have no bearing on inline PTX. On AMD they make the hardware
 * flush every float, and so every bf16. Where an instruction and the hardware may disagree, the
 * instruction is done in doubles, which are never flushed and hold every float as a normal number.
 */
#ifndef KILN_PTX_DENORMALS_H
#define KILN_PTX_DENORMALS_H

#include <kiln/compat/float16_native.h>
#include <kiln/ptx/types.h>

#define KILN_RARELY(condition) __builtin_expect(condition, false)

/* The float instructions have a namespace of their own, since integers have the same opcodes. */
namespace kiln_ptx::floats
{

using kiln_cuda::Bits;
using kiln_cuda::bits_of;
using kiln_cuda::from_bits;
using kiln_cuda::is_denormal;
using kiln_cuda::operand;
using kiln_cuda::Round;

template <class Real>
constexpr int fraction_bits = __is_same(Real, bf16)  ? 7
                              : __is_same(Real, f16) ? 10
                              : __is_same(Real, f32) ? 23
                                                     : 52;
template <class Real> constexpr Bits<Real> sign_bit = Bits<Real>(1) << (8 * sizeof(Real) - 1);
template <class Real> constexpr Bits<Real> least_normal_bits = Bits<Real>(1) << fraction_bits<Real>;
template <class Real> constexpr Bits<Real> infinity_bits = sign_bit<Real> - least_normal_bits<Real>;

template <class Real> KILN_INLINE Bits<Real> sign_bits(Real x)
{
    return bits_of(x) & sign_bit<Real>;
}

template <class Real> KILN_INLINE Bits<Real> magnitude_bits(Real x)
{
    return bits_of(x) & ~sign_bit<Real>;
}

/* Says whether the kernel's mode flushes this type. The optimiser turns this into a constant. */
template <class Real> KILN_INLINE bool hardware_flushes()
{
    constexpr bool is_float = __is_same(Real, f32) || __is_same(Real, bf16);
    return is_float && kiln_cuda::flushes_floats();
}

/*
 * Says whether any of the numbers is not zero, and has a magnitude whose bits are at most `limit`.
 * The values are of type Real, or are pairs of it.
 */
template <class Real, class Value, class... More>
KILN_INLINE bool any_within(Bits<Real> limit, Value value, More... more)
{
    typedef Bits<Real> Keys __attribute__((ext_vector_type(sizeof(Value) / sizeof(Real))));
    /* Doubling drops the sign, and a zero then wraps around to the highest key. */
    Keys least = __builtin_bit_cast(Keys, value) * 2 - 1;
    ((least = __builtin_elementwise_min(least, __builtin_bit_cast(Keys, more) * 2 - 1)), ...);
    return __builtin_reduce_min(least) < 2 * limit;
}

/* Turns a denormal into a zero of the same sign. */
template <class Real> KILN_INLINE Real flushed(Real x)
{
    if constexpr (__is_same(Real, f32)) {
        if (hardware_flushes<f32>())
            return __builtin_canonicalizef(x);
    }
    return is_denormal(x) ? from_bits<Real>(sign_bits(x)) : x;
}

/* Does the same for an operand of arithmetic, where the hardware may do so by itself. */
template <class Real> KILN_INLINE Real flushed_operand(Real x)
{
    return hardware_flushes<Real>() ? x : flushed(x);
}

/* Widens a number exactly, whatever the kernel's mode. */
template <class Real> KILN_INLINE f64 to_double(Real x)
{
    if (!hardware_flushes<Real>() || !is_denormal(x))
        return operand(x);
    f64 size = __builtin_ldexp(magnitude_bits(x), -126 - fraction_bits<Real>);
    return sign_bits(x) ? -size : size;
}

/* Converts between float types with one rounding. The hardware may flush either number. */
template <Round mode, class To, class From> KILN_INLINE To rounded(From x)
{
    if constexpr (__is_same(To, From))
        return x;
    else if constexpr (sizeof(To) == 4 && sizeof(From) == 2)
        return kiln_cuda::widened(x);
    else if constexpr (sizeof(To) == 8)
        return operand(x);
    else if constexpr (sizeof(To) == 4)
        return kiln_cuda::redirect<mode>(f32(x), x - f32(x));
    else if constexpr (sizeof(From) == 2)
        return kiln_cuda::narrow<mode, To>(f32(operand(x)));
    else
        return kiln_cuda::narrow<mode, To>(x);
}

/*
 * Rounds a double, whatever the kernel's mode. With `flushes`, it does as NVIDIA's .ftz does: it
 * rounds to the type's full precision, and flushes the result if that is below the normal numbers.
 */
template <Round mode, class Real, bool flushes> KILN_INLINE Real from_double(f64 x)
{
    constexpr f64 least_normal = __is_same(Real, f16) ? 0x1p-14 : 0x1p-126;
    if (__is_same(Real, f64) || !(__builtin_fabs(x) < least_normal))
        return rounded<mode, Real>(x);
    constexpr f64 step = least_normal / (least_normal_bits<Real> << flushes);
    u32 steps = __builtin_fabs(kiln_cuda::round_to_whole<mode>(x * (1 / step)));
    Bits<Real> magnitude = flushes ? steps / 2 & least_normal_bits<Real> : steps;
    return from_bits<Real>(magnitude | (sign_bits(x) ? sign_bit<Real> : 0));
}

} // namespace kiln_ptx::floats

#endif
