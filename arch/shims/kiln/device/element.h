/* The element types kiln_f32, kiln_f16 and kiln_bf16, and their conversions to and from float. */
#ifndef KILN_DEVICE_ELEMENT_H
#define KILN_DEVICE_ELEMENT_H

#include <kiln/device/vendor.h>

typedef float kiln_f32;

struct kiln_f16 {
    kiln_u16 bits;
};

struct kiln_bf16 {
    kiln_u16 bits;
};

/*
 * Gives the type that a family's parameter names: KILN_TYPE(DTYPE) is kiln_bf16 if DTYPE is bf16.
 */
#define KILN_TYPE(name) KILN_TYPE_PASTED(name)
#define KILN_TYPE_PASTED(name) kiln_##name

/*
 * Describes how a 32-bit word holds `count` elements. `get` reads one of them as a float, and
 * `pack` rounds `count` floats into a word.
 */
template <typename Element> struct kiln_word;

template <> struct kiln_word<kiln_f32> {
    static constexpr int count = 1;
    KILN_FUNCTION float get(kiln_u32 word, int) { return kiln_bits_float(word); }
    KILN_FUNCTION kiln_u32 pack(const float *values) { return kiln_float_bits(values[0]); }
};

template <> struct kiln_word<kiln_f16> {
    static constexpr int count = 2;
    KILN_FUNCTION float get(kiln_u32 word, int index) { return kiln_f16_widen(word >> 16 * index); }
    KILN_FUNCTION kiln_u32 pack(const float *values) { return kiln_f16_pair(values[0], values[1]); }
};

template <> struct kiln_word<kiln_bf16> {
    static constexpr int count = 2;
    KILN_FUNCTION float get(kiln_u32 word, int index)
    {
        return kiln_bits_float(index ? word & 0xffff0000U : word << 16);
    }
    KILN_FUNCTION kiln_u32 pack(const float *values)
    {
        return kiln_bf16_pair(values[0], values[1]);
    }
};

/* Returns an element's bits in the low end of a word. */
template <typename Element> KILN_FUNCTION kiln_u32 kiln_to_bits(Element element)
{
    if constexpr (sizeof(Element) == 4)
        return kiln_float_bits(element);
    else
        return element.bits;
}

template <typename Element> KILN_FUNCTION Element kiln_from_bits(kiln_u32 bits)
{
    if constexpr (sizeof(Element) == 4)
        return kiln_bits_float(bits);
    else
        return Element{(kiln_u16)bits};
}

template <typename Element> KILN_FUNCTION float kiln_to_float(Element element)
{
    return kiln_word<Element>::get(kiln_to_bits(element), 0);
}

/* Converts a float to an Element, rounding to nearest even. */
template <typename Element> KILN_FUNCTION Element kiln_from_float(float value)
{
    const float values[2] = {value, 0.0F};
    return kiln_from_bits<Element>(kiln_word<Element>::pack(values));
}

/* Returns the nearest value that an Element can hold, as a float. */
template <typename Element> KILN_FUNCTION float kiln_round(float value)
{
    return kiln_to_float(kiln_from_float<Element>(value));
}

#endif
