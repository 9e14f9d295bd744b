/* The tiles of nvcuda::wmma: which elements each lane holds, and the product of a whole tile. */
#ifndef KILN_MMA_TILES_H
#define KILN_MMA_TILES_H

#include <kiln/mma/product.h>

namespace kiln_mma
{

/* An element's row and column, or in an operand its line and its k. */
struct Place {
    unsigned major, minor;

    KILN_INLINE Place transposed_if(bool condition) const
    {
        return condition ? Place{minor, major} : *this;
    }

    /* An offset that is known to fit in 32 bits needs no 64-bit sums. Both are computed first,
     * because a branch for each element would keep the optimiser from following a fragment. */
    KILN_INLINE size_t offset(unsigned pitch) const
    {
        size_t narrow = major * pitch + minor, wide = size_t(major) * pitch + minor;
        return kiln_cuda::is_certain(pitch < 1 << 24) ? narrow : wide;
    }
};

template <class Element> constexpr int per_word = sizeof(Element) < 4 ? 4 / sizeof(Element) : 1;

/* As on NVIDIA, a tile of 8 x 32 is held and multiplied as its transpose. */
template <int m, int n> constexpr bool is_transposed = m < n;

/* Returns the place of element i of this lane's accumulator. Blocks go down and then across. */
template <int m, int n> KILN_INLINE Place accumulator_place(int i)
{
    constexpr int row_blocks = kiln_cuda::greater(m, n) / 8;
    Place place = {i / 2 % row_blocks * 8 + lane() / 4,
                   i / 2 / row_blocks * 8 + lane() % 4 * 2 + i % 2};
    return place.transposed_if(is_transposed<m, n>);
}

/*
 * Reads a lane's `count` elements of an operand, from where Layout::place() says they are. They are
 * stored in whole words, which the optimiser follows more easily than the parts of a word.
 */
template <class Layout, int count, class Element, bool is_strided>
KILN_INLINE void load_elements(void *to, const void *from, unsigned pitch)
{
    using Word = typename kiln_cuda::Unsigned<per_word<Element> * sizeof(Element)>::Type;
    constexpr int run = is_strided ? 1 : per_word<Element>;
#pragma unroll
    for (int first = 0; first < count; first += per_word<Element>) {
        Word word;
#pragma unroll
        for (int i = 0; i < per_word<Element>; i += run) {
            size_t offset = Layout::place(first + i).transposed_if(is_strided).offset(pitch);
            __builtin_memcpy((Element *)&word + i, (const Element *)from + offset,
                             run * sizeof(Element));
        }
        *(Word *)((Element *)to + first) = word;
    }
}

/* Reads words one by one, for the same reason. */
template <int count> KILN_INLINE Words<count> words_at(const void *from)
{
    Words<count> words;
#pragma unroll
    for (int i = 0; i < count; i++)
        words[i] = ((const unsigned *)from)[i];
    return words;
}

/*
 * NVIDIA's layout of an operand. It has one or two parts, each of which is a fragment as
 * <kiln/mma/fragments.h> describes it. Halves are then repeated until a lane has 16.
 */
template <bool is_left, int m, int n, int k, class Element> struct OperandLayout {
    static constexpr int run = per_word<Element>, depth = k / run / 4;
    static constexpr int blocks = (is_left ? m : n) / 8;
    static constexpr int part_blocks = blocks > 1 && is_left != is_transposed<m, n> ? 2 : 1;
    static constexpr int parts = blocks / part_blocks, part_words = part_blocks * depth;
    static constexpr int count = __is_same(Element, _Float16) ? 16 : blocks * depth * run;

    static KILN_INLINE Place place(int i)
    {
        int word = i / run % part_words, part = i / run / part_words % parts;
        return {(part * part_blocks + word % part_blocks) * 8 + lane() / 4,
                (word / part_blocks * 4 + lane() % 4) * run + i % run};
    }

    static KILN_INLINE Words<part_words> part(const void *elements, int index)
    {
        return words_at<part_words>((const unsigned *)elements + index * part_words);
    }
};

/* TileProduct::add(a, b, sums, saturates) returns a * b + sums. This one takes two of 16 x 8. */
template <int m, int n, int k, class Element> struct TileProduct {
    using Results = Sums<Element, 8>;
    using Rows = OperandLayout<!is_transposed<m, n>, m, n, k, Element>;
    using Columns = OperandLayout<is_transposed<m, n>, m, n, k, Element>;

    static KILN_INLINE Results add(const void *a, const void *b, Results sums, bool saturates)
    {
        const void *rows = is_transposed<m, n> ? b : a, *columns = is_transposed<m, n> ? a : b;
        constexpr auto add_part = multiply_add<Element, Element, 2, Rows::depth>;
        sums.lo = add_part(Rows::part(rows, 0), Columns::part(columns, 0), sums.lo, saturates);
        sums.hi = add_part(Rows::part(rows, Rows::parts - 1),
                           Columns::part(columns, Columns::parts - 1), sums.hi, saturates);
        return sums;
    }
};

template <> struct TileProduct<8, 8, 4, double> {
    using Results = Vector<double, 2>;

    static KILN_INLINE Results add(const double *a, const double *b, Results sums, bool)
    {
        return add_by_shuffles<1, 1>(a, b, sums, DoubleDot<kiln_cuda::Round::rn>());
    }
};

/*
 * A second copy of an operand, in the layout that suits the matrix unit. A product uses it where
 * the optimiser can prove that the source has left the operand as it was loaded. The loads of
 * whichever copy is not used are then removed. Only tiles of 16 x 16 x 16 have such a copy.
 */
template <class Layout> struct UnitCopy {
    static constexpr bool exists = false;
};

#ifdef KILN_MMA_TILE

/* The optimiser may take an unset value for any other, but not after this. A fragment is partly
 * unset if the source has cast it from an array of registers. */
KILN_INLINE unsigned settled(unsigned value __attribute__((maybe_undef)))
{
    return value;
}

template <bool is_left, class Element>
struct UnitCopy<OperandLayout<is_left, 16, 16, 16, Element>> {
    static constexpr bool exists = true;
    static constexpr int words = tile_elements * sizeof(Element) / 4;
    static constexpr int original_words = 2 * sizeof(Element);
    static constexpr unsigned loaded_mark = 0x6b696c6e;

    unsigned mark = 0;                 /* The rest is unset until a load has left its mark here. */
    unsigned original[original_words]; /* The operand's own elements, as they were loaded. */
    unsigned elements[words];

    static KILN_INLINE Place place(int i)
    {
        return {is_left ? tile_row() : tile_column(i), tile_k(i)};
    }

    template <bool is_strided>
    KILN_INLINE void load(const void *operand, const void *from, unsigned pitch)
    {
        mark = loaded_mark;
#pragma unroll
        for (int i = 0; i < original_words; i++)
            original[i] = ((const unsigned *)operand)[i];
        load_elements<UnitCopy, tile_elements, Element, is_strided>(elements, from, pitch);
    }

    KILN_INLINE bool stands_for(const void *operand) const
    {
        unsigned changes = 0;
#pragma unroll
        for (int i = 0; i < original_words; i++)
            changes |= ((const unsigned *)operand)[i] ^ original[i];
        return kiln_cuda::is_certain(settled(mark) == loaded_mark) &&
               kiln_cuda::is_certain(changes == 0);
    }

    template <class Right>
    KILN_INLINE Sums<Element, 8> add(const Right &right, Sums<Element, 8> sums,
                                     bool saturates) const
    {
        auto product = tile_product<Element, words>(words_at<words>(elements),
                                                    words_at<words>(right.elements));
        return accumulate<8>(sums, product, saturates);
    }
};

#endif

} // namespace kiln_mma

#endif
