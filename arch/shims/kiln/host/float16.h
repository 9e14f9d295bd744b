/*
 * The routines that clang calls to convert 16-bit floats on a CPU. Only GCC 13's library has them
 * all, and engines link with whatever `c++` they find, so each object carries its own. They are
 * static, so the rest of the program is not affected. As in CUDA, every NaN becomes the same one.
 */
#ifndef KILN_HOST_FLOAT16_H
#define KILN_HOST_FLOAT16_H

#include <kiln/compat/convert.h>

#define KILN_CONVERSION_ROUTINE(Result, name, parameters, symbol) \
    static Result name parameters __asm__(symbol);                \
    __attribute__((used)) static Result name parameters

namespace kiln_cuda
{

/* Drops the low `count` bits of a word, rounding to nearest even. */
static inline unsigned drop_bits(unsigned word, int count)
{
    return (word + (1u << (count - 1)) - 1 + (word >> count & 1)) >> count;
}

KILN_CONVERSION_ROUTINE(float, half_to_float, (_Float16 x), "__extendhfsf2")
{
    unsigned sign = unsigned(bits_of(x) >> 15) << 31, magnitude = bits_of(x) & 0x7fff;
    if (magnitude > 0x7c00)
        return from_bits<float>(0x7fffffff);
    if (magnitude < 0x400)
        return from_bits<float>(sign | bits_of(magnitude * 0x1p-24f));
    unsigned added_bias = magnitude == 0x7c00 ? 255 - 31 : 127 - 15;
    return from_bits<float>(sign | ((magnitude << 13) + (added_bias << 23)));
}

KILN_CONVERSION_ROUTINE(_Float16, float_to_half, (float x), "__truncsfhf2")
{
    unsigned sign = bits_of(x) >> 31 << 15, magnitude = bits_of(x) & 0x7fffffff;
    int exponent = int(magnitude >> 23) - 127;
    if (magnitude > 0x7f800000)
        return from_bits<_Float16>(0x7fff);
    if (exponent >= -14)
        magnitude = lesser(drop_bits(magnitude - ((127 - 15) << 23), 13), 0x7c00u);
    else /* The result is subnormal, and counts units of 2^-24. */
        magnitude = drop_bits((magnitude & 0x7fffff) | 0x800000, lesser(-1 - exponent, 25));
    return from_bits<_Float16>(sign | magnitude);
}

/* A __bf16 is returned in the same way as a _Float16, and naming it could call this very routine.
 */
KILN_CONVERSION_ROUTINE(_Float16, float_to_bfloat16, (float x), "__truncsfbf2")
{
    bool is_nan = (bits_of(x) & 0x7fffffff) > 0x7f800000;
    return from_bits<_Float16>(is_nan ? 0x7fff : drop_bits(bits_of(x), 16));
}

KILN_CONVERSION_ROUTINE(_Float16, double_to_half, (double x), "__truncdfhf2")
{
    return float_to_half(to_odd_float(x));
}

KILN_CONVERSION_ROUTINE(_Float16, double_to_bfloat16, (double x), "__truncdfbf2")
{
    return float_to_bfloat16(to_odd_float(x));
}

} // namespace kiln_cuda

#undef KILN_CONVERSION_ROUTINE

#endif
