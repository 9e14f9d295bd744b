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

    /* An offset that is known to fit in 32 bits needs no 64-bit sums. */
    KILN_INLINE size_t offset(unsigned pitch) const
    {
        return kiln_cuda::is_certain(pitch < 1 << 24) ? major * pitch + minor
                                                      : size_t(major) * pitch + minor;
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
 * The layout of an operand, which is that of <kiln/mma/fragments.h>. As on NVIDIA, halves are
 * repeated until a lane has 16.
 */
template <bool is_left, int m, int n, int k, class Element> struct OperandLayout {
    static constexpr int run = per_word<Element>;
    static constexpr int blocks = (is_left ? m : n) / 8, depth = k / run / 4;
    static constexpr int count = __is_same(Element, _Float16) ? 16 : blocks * depth * run;

    static KILN_INLINE Place place(int i)
    {
        int block = i / run % blocks, step = i / run / blocks % depth;
        return {block * 8 + lane() / 4, (step * 4 + lane() % 4) * run + i % run};
    }

    /* Returns the words of `taken` blocks, as a fragment of their own. */
    template <int taken> static KILN_INLINE Words<taken * depth> part(const void *x, int first)
    {
        Words<blocks * depth> all;
        Words<taken * depth> words;
        __builtin_memcpy(&all, x, sizeof all);
#pragma unroll
        for (int i = 0; i < taken * depth; i++)
            words[i] = all[first + i % taken + i / taken * blocks];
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
        sums.lo = add_part(rows, 0, columns, 0, sums.lo, saturates);
        sums.hi =
            add_part(rows, Rows::blocks - 2, columns, Columns::blocks - 1, sums.hi, saturates);
        return sums;
    }

    static KILN_INLINE Sums<Element, 4> add_part(const void *rows, int row_block,
                                                 const void *columns, int column_block,
                                                 Sums<Element, 4> sums, bool saturates)
    {
        return multiply_add<Element, Element, 2, Rows::depth>(
            Rows::template part<2>(rows, row_block),
            Columns::template part<1>(columns, column_block), sums, saturates);
    }
};

template <> struct TileProduct<8, 8, 4, double> {
    using Results = Vector<double, 2>;

    static KILN_INLINE Results add(const double *a, const double *b, Results sums, bool)
    {
        return add_by_shuffles<1, 1>(a, b, sums, DoubleDot<kiln_cuda::Round::rn>());
    }
};

#ifdef KILN_MMA_TILE

template <bool is_left, class Element> struct OperandLayout<is_left, 16, 16, 16, Element> {
    static constexpr int count = tile_elements;

    static KILN_INLINE Place place(int i)
    {
        return {is_left ? tile_row() : tile_column(i), tile_k(i)};
    }
};

template <class Element> struct TileProduct<16, 16, 16, Element> {
    using Results = Sums<Element, 8>;

    static KILN_INLINE Results add(const void *a, const void *b, Results sums, bool saturates)
    {
        constexpr int count = tile_elements * sizeof(Element) / 4;
        Words<count> left, right;
        __builtin_memcpy(&left, a, sizeof left);
        __builtin_memcpy(&right, b, sizeof right);
        return accumulate<8>(sums, tile_product<Element, count>(left, right), saturates);
    }
};

#endif

} // namespace kiln_mma

#endif
