/*
 * Implements nvcuda::wmma on the products of <kiln/mma/product.h>.
 *
 * Accumulators are laid out as on Ampere, which CUDA does not promise but kernels rely on. The
 * layout of an operand, and so its num_elements, depends on the target.
 */
#ifndef KILN_MMA_H
#define KILN_MMA_H

#include <cuda_bf16.h>
#include <kiln/mma/product.h>

namespace nvcuda
{
namespace wmma
{

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;

enum layout_t { mem_row_major, mem_col_major };

namespace precision
{
struct tf32;
}

template <class Element> struct stored : kiln_cuda::Identity<Element> {
};
template <> struct stored<precision::tf32> : kiln_cuda::Identity<float> {
};

/* The compiler's own type for an element. */
template <class Element> struct built_in : stored<Element> {
};
template <> struct built_in<__half> : kiln_cuda::Identity<_Float16> {
};
template <> struct built_in<__nv_bfloat16> : kiln_cuda::Identity<__bf16> {
};

/*
 * Which elements of an operand a lane holds. This is the layout of PTX's mma. As on NVIDIA, halves
 * are repeated until there are 16.
 */
template <bool left, int m, int n, int k, class Element> struct operand_layout {
    static constexpr bool is_tile = false;
    static constexpr int per_word = sizeof(Element) < 4 ? 4 / sizeof(Element) : 1;
    static constexpr int blocks = (left ? m : n) / 8, depth = k / per_word / 4;
    static constexpr int count = __is_same(Element, __half) ? 16 : blocks * depth * per_word;

    static KILN_INLINE unsigned line(int i)
    {
        return i / per_word % blocks * 8 + kiln_mma::lane() / 4;
    }

    static KILN_INLINE unsigned position(int i)
    {
        return (i / per_word / blocks % depth * 4 + kiln_mma::lane() % 4) * per_word + i % per_word;
    }
};

#ifdef KILN_MMA_TILE
template <bool left, class Element> struct operand_layout<left, 16, 16, 16, Element> {
    static constexpr bool is_tile = true;
    static constexpr int count = kiln_mma::tile_elements;

    static KILN_INLINE unsigned line(int i)
    {
        return left ? kiln_mma::tile_row() : kiln_mma::tile_column(i);
    }

    static KILN_INLINE unsigned position(int i) { return kiln_mma::tile_k(i); }
};
#endif

template <class Use, int m, int n, int k, class Element, class Layout = void> struct fragment {
    static_assert(m && kiln_cuda::warp_size == 32, KILN_MIXED_WIDTHS);
    using element_type = typename stored<Element>::Type;
    using storage_element_type = element_type;
    using kiln_layout = operand_layout<__is_same(Use, matrix_a), m, n, k, element_type>;
    enum {
        num_elements = __is_same(Use, accumulator) ? m * n / 32 : kiln_layout::count,
        num_storage_elements = num_elements
    };
    element_type x[num_elements];
};

/* An offset that is known to fit in 32 bits needs no 64-bit sums. */
KILN_INLINE size_t offset_of(unsigned major, unsigned minor, unsigned pitch)
{
    return kiln_cuda::is_certain(pitch < 1 << 24) ? major * pitch + minor
                                                  : size_t(major) * pitch + minor;
}

/*
 * The row and column of element i of this lane's accumulator. A lane holds two neighbouring
 * elements of each 8 x 8 submatrix.
 */
template <int m> struct place {
    unsigned row, column;

    KILN_INLINE explicit place(int i)
        : row(kiln_cuda::lane() / 4 + i / 2 % (m / 8) * 8),
          column(kiln_cuda::lane() % 4 * 2 + i % 2 + i / 2 / (m / 8) * 8)
    {
    }

    KILN_INLINE size_t offset(unsigned pitch, layout_t layout) const
    {
        return layout == mem_row_major ? offset_of(row, column, pitch)
                                       : offset_of(column, row, pitch);
    }
};

template <class Fragment, class Value>
KILN_INLINE void fill_fragment(Fragment &tile, const Value &value)
{
    for (auto &element : tile.x)
        element = value;
}

template <class Use, int m, int n, int k, class Element, class Layout>
KILN_INLINE void load_matrix_sync(fragment<Use, m, n, k, Element, Layout> &tile,
                                  const typename stored<Element>::Type *from, unsigned pitch)
{
    using Held = typename fragment<Use, m, n, k, Element, Layout>::kiln_layout;
    constexpr bool contiguous = __is_same(Use, matrix_a) == __is_same(Layout, row_major);
#pragma unroll
    for (int i = 0; i < tile.num_elements; i++) {
        size_t line = Held::line(i), position = Held::position(i);
        tile.x[i] = from[contiguous ? line * pitch + position : position * pitch + line];
    }
}

template <int m, int n, int k, class Element>
KILN_INLINE void load_matrix_sync(fragment<accumulator, m, n, k, Element> &tile,
                                  const Element *from, unsigned pitch, layout_t layout)
{
    for (int i = 0; i < tile.num_elements; i++)
        tile.x[i] = from[place<m>(i).offset(pitch, layout)];
}

template <int m, int n, int k, class Element>
KILN_INLINE void store_matrix_sync(Element *to, const fragment<accumulator, m, n, k, Element> &tile,
                                   unsigned pitch, layout_t layout)
{
    for (int i = 0; i < tile.num_elements; i++)
        to[place<m>(i).offset(pitch, layout)] = tile.x[i];
    kiln_cuda::sync_warp();
}

/* Returns the words of some of an operand's blocks, as a fragment of their own. */
template <int blocks, class Word, class Fragment>
KILN_INLINE auto blocks_of(const Fragment &tile, int first)
{
    using Held = typename Fragment::kiln_layout;
    auto all = kiln_cuda::copy_bytes<kiln_mma::Vector<Word, Held::blocks * Held::depth>>(tile.x);
    kiln_mma::Vector<Word, blocks * Held::depth> words;
#pragma unroll
    for (int i = 0; i < blocks * Held::depth; i++)
        words[i] = all[first + i % blocks + i / blocks * Held::blocks];
    return words;
}

/* Returns a * b + sums, from products of up to 16 rows by 8 columns. */
template <class Native, class Left, class Right, class Sums>
KILN_INLINE Sums add_in_parts(const Left &a, const Right &b, Sums sums, bool saturate)
{
    using namespace kiln_mma;
    constexpr int row_blocks = Left::kiln_layout::blocks, depth = Left::kiln_layout::depth;
    constexpr int blocks = kiln_cuda::lesser(row_blocks, 2);
    Vector<Sum<Native>, 2 * blocks> parts[4 / blocks];
    __builtin_memcpy(parts, &sums, sizeof sums);
#pragma unroll
    for (int i = 0; i < 4 / blocks; i++)
        parts[i] = multiply_add<Native, Native, blocks, depth>(
            blocks_of<blocks, unsigned>(a, i * blocks % row_blocks),
            blocks_of<1, unsigned>(b, i * blocks / row_blocks), parts[i], saturate);
    return copy_bytes<Sums>(parts);
}

template <class Native, class Left, class Right, class Sums>
KILN_INLINE Sums add_product(const Left &a, const Right &b, Sums sums, bool saturate)
{
    using namespace kiln_mma;
    if constexpr (__is_same(Native, double)) {
        return add_by_shuffles<1, 1>(a.x, b.x, sums, DoubleDot<kiln_cuda::Round::rn>());
#ifdef KILN_MMA_TILE
    } else if constexpr (Left::kiln_layout::is_tile) {
        constexpr int words = sizeof a.x / 4;
        auto left = copy_bytes<Words<words>>(a.x), right = copy_bytes<Words<words>>(b.x);
        return accumulate<8>(sums, tile_product<Native, words>(left, right), saturate);
#endif
    } else {
        return add_in_parts<Native>(a, b, sums, saturate);
    }
}

/* Computes d = a * b + c. `saturate` applies only to integers, and halves are summed as floats. */
template <int m, int n, int k, class Result, class Element, class LayoutA, class LayoutB,
          class Start>
KILN_INLINE void mma_sync(fragment<accumulator, m, n, k, Result> &d,
                          const fragment<matrix_a, m, n, k, Element, LayoutA> &a,
                          const fragment<matrix_b, m, n, k, Element, LayoutB> &b,
                          const fragment<accumulator, m, n, k, Start> &c, bool saturate = false)
{
    using Total = typename kiln_cuda::Choose<sizeof(Result) == 2, float, Result>::Type;
    using Totals = kiln_mma::Vector<Total, m * n / 32>;
    using Starts = kiln_mma::Vector<typename built_in<Start>::Type, m * n / 32>;
    using Results = kiln_mma::Vector<typename built_in<Result>::Type, m * n / 32>;
    Totals sums = __builtin_convertvector(kiln_cuda::copy_bytes<Starts>(c.x), Totals);
    sums = add_product<typename built_in<Element>::Type>(a, b, sums, saturate);
    Results results = __builtin_convertvector(sums, Results);
    __builtin_memcpy((void *)d.x, &results, sizeof results);
}

/* Rounds to the nearest tf32, with ties away from zero. */
KILN_SUPPLY float __float_to_tf32(float x)
{
    return __builtin_isfinite(x) ? __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffu) : x;
}

} // namespace wmma
} // namespace nvcuda

#endif
