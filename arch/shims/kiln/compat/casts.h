/*
 * Makes a cast from a float to an integer give NVIDIA's result when the float is out of range.
 *
 * With -fno-strict-float-cast-overflow, clang turns each such cast into a call of an LLVM intrinsic
 * that clamps to the integer's range, and gives 0 for a NaN. NVIDIA's GPUs differ in two ways. They
 * clamp to 32 bits and then truncate that to a char or a short. And if either type has 64 bits, a
 * NaN gives an integer with only its top bit set.
 *
 * This file defines functions under the intrinsics' names, which are then inlined in their place.
 */
#ifndef KILN_COMPAT_CASTS_H
#define KILN_COMPAT_CASTS_H

#include <kiln/compat/convert.h>

/* The code generator must not see these functions, and only the optimiser removes them. */
#if defined(__OPTIMIZE__) && !defined(KILN_HOST_PASS)

namespace kiln_cuda
{

/* These two convert by hand, since the code generator has no clamping conversion to 128 bits. */
KILN_INLINE __uint128_t to_128_bits(double x)
{
    if (!(x > 0 && x < 0x1p128))
        return x > 0 ? ~__uint128_t(0) : 0;
    unsigned long high = x * 0x1p-64, low = x - high * 0x1p64;
    return __uint128_t(high) << 64 | low;
}

KILN_INLINE __int128 to_signed_128_bits(double x)
{
    constexpr __uint128_t top_bit = __uint128_t(1) << 127;
    __uint128_t magnitude = lesser(to_128_bits(__builtin_fabs(x)), top_bit - (x > 0));
    return x < 0 ? -magnitude : magnitude;
}

#define KILN_CAST(Integer, Real, name, intrinsic, result)          \
    __device__ Integer name(Real x) __asm__("llvm." intrinsic);    \
    __device__ __attribute__((always_inline)) Integer name(Real x) \
    {                                                              \
        return result;                                             \
    }
#define KILN_CASTS(Signed, bits, Real, format, to_signed, to_unsigned)                       \
    KILN_CAST(signed Signed, Real, cast_to_i##bits, "fptosi.sat.i" #bits format, to_signed); \
    KILN_CAST(unsigned Signed, Real, cast_to_u##bits, "fptoui.sat.i" #bits format, to_unsigned)

KILN_CASTS(char, 8, float, ".f32", int(x), unsigned(x));
KILN_CASTS(short, 16, float, ".f32", int(x), unsigned(x));
KILN_CASTS(long, 64, float, ".f32", clamp_to_integer<long>(x), clamp_to_integer<unsigned long>(x));
KILN_CASTS(int, 32, double, ".f64", clamp_to_integer<int>(x), clamp_to_integer<unsigned>(x));
KILN_CASTS(char, 8, double, ".f64", int(x), unsigned(x));
KILN_CASTS(short, 16, double, ".f64", int(x), unsigned(x));
KILN_CASTS(long, 64, double, ".f64", clamp_to_integer<long>(x), clamp_to_integer<unsigned long>(x));
KILN_CASTS(__int128, 128, float, ".f32", to_signed_128_bits(x), to_128_bits(x));
KILN_CASTS(__int128, 128, double, ".f64", to_signed_128_bits(x), to_128_bits(x));

#undef KILN_CAST
#undef KILN_CASTS

} // namespace kiln_cuda

#endif
#endif
