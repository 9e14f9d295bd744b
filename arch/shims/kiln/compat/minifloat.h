/*
 * Conversions between floats and the formats of 8, 6 and 4 bits, with the bits that NVIDIA's GPUs
 * give. A value of such a format is held as a code, in the low bits of a word. The format and the
 * rounding are ordinary arguments, as in CUDA's API, and they are nearly always constants.
 */
#ifndef KILN_COMPAT_MINIFLOAT_H
#define KILN_COMPAT_MINIFLOAT_H

#include <kiln/compat/float16_native.h>

namespace kiln_cuda
{

/* A name gives the bits of the exponent and of the mantissa. e8m0 has neither a sign nor a zero. */
enum class Minifloat { e4m3, e5m2, e2m3, e3m2, e2m1, e8m0 };

struct MinifloatLayout {
    int exponent_bits, mantissa_bits;
    unsigned largest; /* The code of the largest finite number. */
    unsigned nan;     /* The code that a NaN becomes. A format that has no NaN gives its largest. */

    KILN_INLINE constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
    KILN_INLINE constexpr int sign_place() const { return exponent_bits + mantissa_bits; }
};

KILN_INLINE constexpr MinifloatLayout layout_of(Minifloat format)
{
    switch (format) {
    case Minifloat::e4m3:
        return {4, 3, 0x7e, 0x7f};
    case Minifloat::e5m2:
        return {5, 2, 0x7b, 0x7f};
    case Minifloat::e2m3:
        return {2, 3, 0x1f, 0x1f};
    case Minifloat::e3m2:
        return {3, 2, 0x1f, 0x1f};
    case Minifloat::e2m1:
        return {2, 1, 0x7, 0x7};
    default:
        return {8, 0, 0xfe, 0xff};
    }
}

/* Returns the place of a pair's second code. A 6-bit code takes a whole byte. */
KILN_INLINE constexpr int pair_shift(Minifloat format)
{
    return format == Minifloat::e2m1 ? 4 : 8;
}

/* Returns the bits of the float that a code without its sign stands for, if it is not subnormal. */
KILN_INLINE constexpr unsigned float_bits_of_code(unsigned code, MinifloatLayout layout)
{
    return (code << (23 - layout.mantissa_bits)) + ((127 - layout.bias()) << 23);
}

/*
 * Encodes a float. e8m0 ignores the sign, and rounds by rz or ru. The others round by rn or rz.
 * Without `saturates`, an 8-bit format turns too large a number into its infinity or NaN.
 */
KILN_INLINE unsigned encode_minifloat(float x, Minifloat format, Round mode = Round::rn,
                                      bool saturates = true)
{
    const MinifloatLayout layout = layout_of(format);
    const unsigned highest = lesser(layout.largest + !saturates, layout.nan);
    unsigned magnitude = bits_of(x) & 0x7fffffff;
    bool is_nan = magnitude > 0x7f800000;
    if (format == Minifloat::e8m0) {
        bool rounds_up = mode == Round::ru && magnitude > bits_of(0x1p-127f);
        return is_nan ? layout.nan : lesser((magnitude + rounds_up * 0x7fffff) >> 23, highest);
    }
    /* The subnormals are as far apart as the numbers that have the lowest exponent. */
    const int lowest_exponent = 1 - layout.bias();
    magnitude = lesser(magnitude, float_bits_of_code(highest, layout));
    int exponent = greater(int(magnitude >> 23) - 127, lowest_exponent);
    float steps = __builtin_ldexpf(from_bits<float>(magnitude), layout.mantissa_bits - exponent);
    unsigned code = unsigned(mode == Round::rn ? __builtin_rintf(steps) : steps) +
                    ((exponent - lowest_exponent) << layout.mantissa_bits);
    return is_nan ? layout.nan : bits_of(x) >> 31 << layout.sign_place() | code;
}

KILN_INLINE unsigned encode_minifloat_pair(float low, float high, Minifloat format,
                                           Round mode = Round::rn, bool saturates = true)
{
    return encode_minifloat(low, format, mode, saturates) |
           encode_minifloat(high, format, mode, saturates) << pair_shift(format);
}

/* Decodes a format other than e8m0, ignoring the bits above the code. A NaN gives 0x7fff. */
KILN_INLINE _Float16 minifloat_to_half(unsigned code, Minifloat format)
{
    const MinifloatLayout layout = layout_of(format);
    unsigned magnitude = code & ((1 << layout.sign_place()) - 1);
    if (magnitude > layout.largest + (format == Minifloat::e5m2))
        return from_bits<_Float16>(0x7fff);
    unsigned sign = code >> layout.sign_place() << 15;
    _Float16 unscaled = from_bits<_Float16>(sign | magnitude << (10 - layout.mantissa_bits));
    return unscaled * from_bits<_Float16>((30 - layout.bias()) << 10);
}

KILN_INLINE Packed<_Float16> minifloat_pair_to_halves(unsigned codes, Minifloat format)
{
    return {minifloat_to_half(codes, format),
            minifloat_to_half(codes >> pair_shift(format), format)};
}

/* Decodes any format. The upper 16 bits of the result are the same number as a bf16. */
KILN_INLINE float minifloat_to_float(unsigned code, Minifloat format)
{
    if (format != Minifloat::e8m0)
        return minifloat_to_half(code, format);
    code &= 0xff;
    return from_bits<float>(code == 0xff ? 0x7fff0000 : greater(code << 23, bits_of(0x1p-127f)));
}

KILN_INLINE Packed<float> minifloat_pair_to_floats(unsigned codes, Minifloat format)
{
    return {minifloat_to_float(codes, format),
            minifloat_to_float(codes >> pair_shift(format), format)};
}

} // namespace kiln_cuda

#endif
