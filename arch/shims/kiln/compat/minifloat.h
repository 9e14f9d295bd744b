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
    KILN_INLINE constexpr unsigned magnitude_bits() const { return (1 << sign_place()) - 1; }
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

/* Returns the number that a code without its sign would stand for, if all codes were normal. */
KILN_INLINE float value_of_code(unsigned code, MinifloatLayout layout)
{
    return from_bits<float>((code << (23 - layout.mantissa_bits)) + ((127 - layout.bias()) << 23));
}

/* Returns the code of too large a number: the largest, or else an infinity or NaN if there is one.
 */
KILN_INLINE constexpr unsigned overflow_code(MinifloatLayout layout, bool saturates)
{
    return lesser(layout.largest + !saturates, layout.nan);
}

/* Clamps a number to within `limit` of zero. A NaN gives any number. */
KILN_INLINE float clamp_magnitude(float x, float limit)
{
#ifdef KILN_HOST_PASS
    return __builtin_fminf(__builtin_fmaxf(x, -limit), limit);
#else
    return __builtin_amdgcn_fmed3f(x, -limit, limit);
#endif
}

KILN_INLINE unsigned encode_e8m0(float x, Round mode, bool saturates)
{
    const MinifloatLayout layout = layout_of(Minifloat::e8m0);
    unsigned magnitude = bits_of(x) & 0x7fffffff;
    bool rounds_up = mode == Round::ru && magnitude > bits_of(0x1p-127f);
    unsigned code =
        lesser((magnitude + rounds_up * 0x7fffff) >> 23, overflow_code(layout, saturates));
    return magnitude > 0x7f800000 ? layout.nan : code;
}

/*
 * Encodes by arithmetic. Adding a large enough power of two makes the float unit round at the
 * format's last bit. That addend carries the code's exponent in its own low bits, so the code is
 * then the low byte of the sum. The subnormals are spaced like the numbers of the lowest exponent.
 */
KILN_INLINE unsigned encode_by_sum(float x, MinifloatLayout layout, Round mode, bool saturates)
{
    KILN_UNFUSED
    const unsigned lowest_exponent = 128 - layout.bias(), places = layout.mantissa_bits;
    const float limit = value_of_code(overflow_code(layout, saturates), layout);
    float clamped = clamp_magnitude(x, limit);
    x = x != x ? value_of_code(layout.nan, layout) : clamped;
    unsigned exponent = greater(bits_of(x) >> 23 & 0xff, lowest_exponent);
    float addend = from_bits<float>(((exponent + 23 - places) << 23) +
                                    ((exponent - lowest_exponent) << places));
    float sum = __builtin_fabsf(x) + addend;
    unsigned code = bits_of(sum) - (mode == Round::rz && sum - addend > __builtin_fabsf(x));
    return (code | bits_of(x) >> 31 << layout.sign_place()) & 0xff;
}

/* gfx942's instructions are not used, since their formats have another bias and no -0. */
#if defined(__gfx950__) || defined(__GFX12__)
#define KILN_CONVERTS_MINIFLOATS
#include <kiln/compat/minifloat_instructions.h>
#endif

/*
 * Encodes two floats. e8m0 ignores the sign, and rounds by rz or ru. The others round by rn or rz.
 * Without `saturates`, an 8-bit format turns too large a number into its infinity or NaN.
 */
KILN_INLINE unsigned encode_minifloat_pair(float low, float high, Minifloat format,
                                           Round mode = Round::rn, bool saturates = true)
{
    const MinifloatLayout layout = layout_of(format);
    if (format == Minifloat::e8m0)
        return encode_e8m0(low, mode, saturates) | encode_e8m0(high, mode, saturates) << 8;
#ifdef KILN_CONVERTS_MINIFLOATS
    if (has_instruction(format) && mode == Round::rn && saturates)
        return encode_by_instruction(low, high, format);
#endif
    return encode_by_sum(low, layout, mode, saturates) |
           encode_by_sum(high, layout, mode, saturates) << pair_shift(format);
}

KILN_INLINE unsigned encode_minifloat(float x, Minifloat format, Round mode = Round::rn,
                                      bool saturates = true)
{
    return encode_minifloat_pair(x, 0, format, mode, saturates) & ((1 << pair_shift(format)) - 1);
}

/* Puts each code of a pair into the low byte of a half. */
KILN_INLINE unsigned spread_codes(unsigned codes, Minifloat format)
{
    return (codes & 0xff) | (codes >> pair_shift(format) & 0xff) << 16;
}

/* Decodes a format other than e8m0. A NaN may give any value. */
KILN_INLINE Packed<_Float16> decode_numbers(unsigned codes, Minifloat format)
{
#ifdef KILN_CONVERTS_MINIFLOATS
    if (has_instruction(format) && format != Minifloat::e5m2)
        return halves_by_instruction(codes, format);
#endif
    /* Each code goes to the top of its half, and then all but its sign moves down into place. */
    const MinifloatLayout layout = layout_of(format);
    const short code_bits = 0x8000 | layout.magnitude_bits() << (10 - layout.mantissa_bits);
    Packed<short> bits = from_bits<Packed<short>>(spread_codes(codes, format));
    bits = bits << short(15 - layout.sign_place()) >> short(5 - layout.exponent_bits) & code_bits;
    const _Float16 scale = from_bits<_Float16>((30 - layout.bias()) << 10);
    return __builtin_bit_cast(Packed<_Float16>, bits) * scale;
}

/* Returns the least magnitude that is a NaN. In a format without NaNs, no code reaches it. */
KILN_INLINE constexpr unsigned first_nan(Minifloat format)
{
    return layout_of(format).largest + 1 + (format == Minifloat::e5m2);
}

/* These two decode a format other than e8m0, ignoring the bits above a code. A NaN gives 0x7fff. */
KILN_INLINE _Float16 minifloat_to_half(unsigned code, Minifloat format)
{
    bool is_nan = (code & layout_of(format).magnitude_bits()) >= first_nan(format);
    _Float16 number = decode_numbers(code, format).x;
    return is_nan ? from_bits<_Float16>(0x7fff) : number;
}

KILN_INLINE Packed<_Float16> minifloat_pair_to_halves(unsigned codes, Minifloat format)
{
    const unsigned both = 0x10001;
    unsigned magnitudes = spread_codes(codes, format) & both * layout_of(format).magnitude_bits();
    /* Only a NaN's magnitude carries into the top bit of its half. */
    unsigned tops = (magnitudes + both * (0x8000 - first_nan(format))) & both * 0x8000;
    if (first_nan(format) > layout_of(format).magnitude_bits())
        tops = 0;
    unsigned numbers = bits_of(decode_numbers(codes, format));
    return from_bits<Packed<_Float16>>((numbers | (tops - (tops >> 15))) & ~tops);
}

KILN_INLINE float decode_e8m0(unsigned char code)
{
    return from_bits<float>(code == 0xff ? 0x7fff0000
                                         : greater<unsigned>(code << 23, bits_of(0x1p-127f)));
}

/* These two decode any format. The upper 16 bits of a result are the same number as a bf16. */
KILN_INLINE float minifloat_to_float(unsigned code, Minifloat format)
{
#ifdef KILN_CONVERTS_MINIFLOATS
    if (has_instruction(format))
        return float_by_instruction(code, format);
#endif
    if (format == Minifloat::e8m0)
        return decode_e8m0(code);
    /* An e5m2 is the top of a half, so its NaN is already one. */
    return format == Minifloat::e5m2 ? decode_numbers(code, format).x
                                     : minifloat_to_half(code, format);
}

KILN_INLINE Packed<float> minifloat_pair_to_floats(unsigned codes, Minifloat format)
{
#ifdef KILN_CONVERTS_MINIFLOATS
    if (has_instruction(format))
        return floats_by_instruction(codes, format);
#endif
    if (format == Minifloat::e8m0)
        return {decode_e8m0(codes), decode_e8m0(codes >> 8)};
    Packed<_Float16> halves = format == Minifloat::e5m2 ? decode_numbers(codes, format)
                                                        : minifloat_pair_to_halves(codes, format);
    return {halves.x, halves.y};
}

} // namespace kiln_cuda

#endif
