/*
 * Implements nvcuda::wmma with shuffles and plain arithmetic. AMD's matrix instructions cannot be
 * used: they span a whole wave, in which two warps may each hold a tile. The result is right but
 * slow; <kiln/matrix.h> is the fast way.
 *
 * A lane holds one row of the left operand and one column of the right. Accumulators are laid out
 * as on Ampere, which CUDA does not promise but kernels rely on.
 */
#ifndef KILN_MMA_H
#define KILN_MMA_H

#include <cuda_bf16.h>
#include <kiln/compat/warp.h>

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

template <class Use, int m, int n, int k, class Element, class Layout = void> struct fragment {
    static_assert(m && kiln_cuda::warp_size == 32, KILN_MIXED_WIDTHS);
    using element_type = typename stored<Element>::Type;
    using storage_element_type = element_type;
    enum {
        num_elements = __is_same(Use, accumulator) ? m * n / 32 : k,
        num_storage_elements = num_elements
    };
    element_type x[num_elements];
};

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

    KILN_INLINE size_t offset(size_t pitch, layout_t layout) const
    {
        return layout == mem_row_major ? row * pitch + column : column * pitch + row;
    }
};

/* Converts an element to the type of the sum. A tf32 ignores a float's last 13 bits. */
template <class Sum, class Element> KILN_INLINE Sum widen(typename stored<Element>::Type x)
{
    if constexpr (__is_same(Element, precision::tf32))
        return __uint_as_float(__float_as_uint(x) & ~0x1fffu);
    else if constexpr (__is_class(Element))
        return kiln_cuda::native(x);
    else
        return x;
}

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
    constexpr bool left = __is_same(Use, matrix_a),
                   contiguous = left == __is_same(Layout, row_major);
    size_t line = kiln_cuda::lane() % (left ? m : n);
    for (size_t i = 0; i < k; i++)
        tile.x[i] = from[contiguous ? line * pitch + i : i * pitch + line];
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

/* Computes d = a * b + c. `saturate` applies only to integers. */
template <int m, int n, int k, class Result, class Element, class LayoutA, class LayoutB,
          class Start>
KILN_INLINE void mma_sync(fragment<accumulator, m, n, k, Result> &d,
                          const fragment<matrix_a, m, n, k, Element, LayoutA> &a,
                          const fragment<matrix_b, m, n, k, Element, LayoutB> &b,
                          const fragment<accumulator, m, n, k, Start> &c, bool saturate = false)
{
    using namespace kiln_cuda;
    using Sum = typename Choose<__is_integral(Result), long long,
                                typename Choose<sizeof(Result) == 8, double, float>::Type>::Type;
#pragma unroll
    for (int i = 0; i < d.num_elements; i++) {
        auto row = read_lane(a, place<m>(i).row);
        auto column = read_lane(b, place<m>(i).column);
        Sum sum = widen<Sum, Start>(c.x[i]);
#pragma unroll
        for (int depth = 0; depth < k; depth++)
            sum += widen<Sum, Element>(row.x[depth]) * widen<Sum, Element>(column.x[depth]);
        if constexpr (__is_same(Result, __half))
            d.x[i] = __float2half(sum);
        else if (__is_integral(Result) && saturate)
            d.x[i] = lesser<Sum>(greater<Sum>(sum, Limits<int>::lowest), Limits<int>::highest);
        else
            d.x[i] = sum;
    }
}

/* Rounds to the nearest tf32, with ties away from zero. */
KILN_SUPPLY float __float_to_tf32(float x)
{
    return __builtin_isfinite(x) ? __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffu) : x;
}

} // namespace wmma
} // namespace nvcuda

#endif
