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
     * because a branch for each element would keep loops from being unrolled. */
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
        Words<part_words> words;
        __builtin_memcpy(&words, (const unsigned *)elements + index * part_words, sizeof words);
        return words;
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

/* Says whether a tile's operands are held in the layout that suits the matrix unit. */
template <int m, int n, int k> constexpr bool has_unit_layout = false;

template <bool is_left, class Element> struct UnitLayout;
template <class Element> struct UnitProduct;

#if defined(KILN_MMA_TILE) && !defined(KILN_OPEN_FRAGMENTS)

template <> inline constexpr bool has_unit_layout<16, 16, 16> = true;

template <bool is_left, class Element> struct UnitLayout {
    static constexpr int count = tile_elements * (is_left ? 1 : tile_columns);

    static KILN_INLINE Place place(int i)
    {
        return {is_left ? tile_row() : tile_column(i), tile_k(i)};
    }
};

template <class Element> struct UnitProduct {
    using Results = Sums<Element, 8>;

    static KILN_INLINE Results add(const void *a, const void *b, Results sums, bool saturates)
    {
        constexpr int count = tile_elements * sizeof(Element) / 4;
        Words<count> left;
        Words<count * tile_columns> right;
        __builtin_memcpy(&left, a, sizeof left);
        __builtin_memcpy(&right, b, sizeof right);
        return accumulate<8>(sums, tile_product<Element, count>(left, right), saturates);
    }
};

#endif

} // namespace kiln_mma

#endif
