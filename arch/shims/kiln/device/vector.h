/*
 * Vectors of elements, which are loaded and stored 16 bytes at a time and stay packed in registers.
 */
#ifndef KILN_DEVICE_VECTOR_H
#define KILN_DEVICE_VECTOR_H

#include <kiln/device/element.h>

/*
 * Holds Count elements, by default as many as fill 16 bytes. Its size must be 4 or 8 bytes, or a
 * multiple of 16. Index a vector only by constants, by unrolling the loop: otherwise the compiler
 * moves it from registers to scratch memory.
 */
template <typename Element, int Count = 16 / sizeof(Element)>
struct alignas(Count * sizeof(Element) < 16 ? Count * sizeof(Element) : 16) kiln_vector {
    static constexpr int count = Count;
    static constexpr int per_word = kiln_word<Element>::count;
    static constexpr int word_count = Count / per_word;

    kiln_u32 words[word_count];

    KILN_METHOD float operator[](int index) const
    {
        return kiln_word<Element>::get(words[index / per_word], index % per_word);
    }
};

/* Makes a vector from floats, rounding each to nearest even. */
template <typename Element, int Count>
KILN_FUNCTION kiln_vector<Element, Count> kiln_pack(const float (&values)[Count])
{
    kiln_vector<Element, Count> vector;
    KILN_UNROLL
    for (int w = 0; w < vector.word_count; w++)
        vector.words[w] = kiln_word<Element>::pack(values + w * vector.per_word);
    return vector;
}

KILN_FUNCTION bool kiln_is_aligned(const void *address, int bytes = 16)
{
    return (kiln_u64)address % bytes == 0;
}

/* kiln_load and kiln_store move a whole vector. The address must be aligned as the vector is. */
template <typename Element, int Count = 16 / sizeof(Element)>
KILN_FUNCTION kiln_vector<Element, Count> kiln_load(const Element *address)
{
    return *reinterpret_cast<const kiln_vector<Element, Count> *>(address);
}

template <typename Element, int Count>
KILN_FUNCTION void kiln_store(Element *address, kiln_vector<Element, Count> vector)
{
    *reinterpret_cast<kiln_vector<Element, Count> *>(address) = vector;
}

/*
 * kiln_load_once and kiln_store_once are for global memory that the kernel touches only once, and
 * that should not push other data out of the caches. The vector must have 8 or 16 bytes.
 */
template <typename Element, int Count = 16 / sizeof(Element)>
KILN_FUNCTION kiln_vector<Element, Count> kiln_load_once(const Element *address)
{
#if defined(KILN_STREAMING)
    kiln_vector<Element, Count> vector;
    kiln_stream_in(vector.words, address);
    return vector;
#else
    return kiln_load<Element, Count>(address);
#endif
}

template <typename Element, int Count>
KILN_FUNCTION void kiln_store_once(Element *address, kiln_vector<Element, Count> vector)
{
#if defined(KILN_STREAMING)
    kiln_stream_out(address, vector.words);
#else
    kiln_store(address, vector);
#endif
}

/* These two move a whole vector at any element's address. On AMD that is still one instruction. */
template <typename Element, int Count = 16 / sizeof(Element)>
KILN_FUNCTION kiln_vector<Element, Count> kiln_load_unaligned(const Element *address)
{
    kiln_vector<Element, Count> vector;
    KILN_COPY_BYTES(vector.words, address, sizeof vector);
    return vector;
}

template <typename Element, int Count>
KILN_FUNCTION void kiln_store_unaligned(Element *address, kiln_vector<Element, Count> vector)
{
    KILN_COPY_BYTES(address, vector.words, sizeof vector);
}

/* Loads the first `valid` elements one by one, from any address. The others are zero. */
template <typename Element, int Count = 16 / sizeof(Element)>
KILN_FUNCTION kiln_vector<Element, Count> kiln_load_some(const Element *address, int valid)
{
    kiln_vector<Element, Count> vector = {};
    KILN_UNROLL
    for (int i = 0; i < Count; i++) {
        kiln_u32 bits = i < valid ? kiln_to_bits(address[i]) : 0;
        vector.words[i / vector.per_word] |= bits << 16 * (i % vector.per_word);
    }
    return vector;
}

template <typename Element, int Count>
KILN_FUNCTION void kiln_store_some(Element *address, kiln_vector<Element, Count> vector, int valid)
{
    KILN_UNROLL
    for (int i = 0; i < Count; i++) {
        kiln_u32 bits = vector.words[i / vector.per_word] >> 16 * (i % vector.per_word);
        if (i < valid)
            address[i] = kiln_from_bits<Element>(bits);
    }
}

/*
 * Adds or multiplies the elements of two words. Going through float does not change the result,
 * since a float has more than twice the digits of either 16-bit type. The packed instructions that
 * replace this function below therefore give the same bits.
 */
template <typename Element, bool Product>
KILN_FUNCTION kiln_u32 kiln_combine(kiln_u32 a, kiln_u32 b)
{
    typedef kiln_word<Element> word;
    float values[word::count];
    KILN_UNROLL
    for (int i = 0; i < word::count; i++) {
        float left = word::get(a, i), right = word::get(b, i);
        values[i] = Product ? kiln_mul(left, right) : kiln_add(left, right);
    }
    return word::pack(values);
}

#define KILN_COMBINE_BY(type, product, function)                                         \
    template <> KILN_METHOD kiln_u32 kiln_combine<type, product>(kiln_u32 a, kiln_u32 b) \
    {                                                                                    \
        return function(a, b);                                                           \
    }
#if defined(KILN_F16_PAIRS)
KILN_COMBINE_BY(kiln_f16, false, kiln_f16_pair_add)
KILN_COMBINE_BY(kiln_f16, true, kiln_f16_pair_mul)
#endif
#if defined(KILN_BF16_PAIRS)
KILN_COMBINE_BY(kiln_bf16, false, kiln_bf16_pair_add)
KILN_COMBINE_BY(kiln_bf16, true, kiln_bf16_pair_mul)
#endif
#undef KILN_COMBINE_BY

/* kiln_add and kiln_mul work on vectors element by element, and round each result to Element. */
template <typename Element, int Count>
KILN_FUNCTION kiln_vector<Element, Count> kiln_add(kiln_vector<Element, Count> a,
                                                   kiln_vector<Element, Count> b)
{
    KILN_UNROLL
    for (int w = 0; w < a.word_count; w++)
        a.words[w] = kiln_combine<Element, false>(a.words[w], b.words[w]);
    return a;
}

template <typename Element, int Count>
KILN_FUNCTION kiln_vector<Element, Count> kiln_mul(kiln_vector<Element, Count> a,
                                                   kiln_vector<Element, Count> b)
{
    KILN_UNROLL
    for (int w = 0; w < a.word_count; w++)
        a.words[w] = kiln_combine<Element, true>(a.words[w], b.words[w]);
    return a;
}

#endif
