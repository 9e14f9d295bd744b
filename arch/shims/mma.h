/*
 * Implements nvcuda::wmma on the GPU's matrix unit.
 *
 * Fragments are laid out as on Ampere, which CUDA does not promise but kernels rely on.
 */
#ifndef KILN_MMA_H
#define KILN_MMA_H

#include <cuda_bf16.h>
#include <kiln/mma/tiles.h>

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

} // namespace wmma
} // namespace nvcuda

namespace kiln_mma
{

/* The type in which a fragment stores an element, and the compiler's own type with those bits. */
template <class Element, class BuiltIn = Element> struct ElementTypes {
    using Stored = Element;
    using Native = BuiltIn;
};
template <class Element> struct TypesOf : ElementTypes<Element> {
};
template <> struct TypesOf<nvcuda::wmma::precision::tf32> : ElementTypes<float> {
};
template <> struct TypesOf<__half> : ElementTypes<__half, _Float16> {
};
template <> struct TypesOf<__nv_bfloat16> : ElementTypes<__nv_bfloat16, __bf16> {
};

template <class Element> using Stored = typename TypesOf<Element>::Stored;
template <class Element> using Native = typename TypesOf<Element>::Native;

template <class Use, int m, int n, int k, class Element>
using LayoutOf = OperandLayout<__is_same(Use, nvcuda::wmma::matrix_a), m, n, k, Native<Element>>;

template <class Use, int m, int n, int k, class Element>
using UnitCopyOf =
    UnitCopy<typename kiln_cuda::Choose<__is_same(Use, nvcuda::wmma::accumulator), void,
                                        LayoutOf<Use, m, n, k, Element>>::Type>;

template <int m, int n, int k, class Element, class Left, class Right, class Results>
KILN_INLINE Results add_product(const Left &a, const Right &b, Results sums, bool saturates)
{
    if constexpr (decltype(a.unit_copy)::exists) {
        if (a.unit_copy.stands_for(a.x) && b.unit_copy.stands_for(b.x))
            return a.unit_copy.add(b.unit_copy, sums, saturates);
    }
    return TileProduct<m, n, k, Element>::add(a.x, b.x, sums, saturates);
}

} // namespace kiln_mma

namespace nvcuda
{
namespace wmma
{

template <class Use, int m, int n, int k, class Element, class Layout = void> struct fragment {
    static_assert(m && kiln_cuda::warp_size == 32, KILN_MIXED_WIDTHS);
    using element_type = kiln_mma::Stored<Element>;
    using storage_element_type = element_type;
    enum {
        num_elements = __is_same(Use, accumulator)
                           ? m * n / 32
                           : kiln_mma::LayoutOf<Use, m, n, k, Element>::count,
        num_storage_elements = num_elements
    };
    alignas(8) element_type x[num_elements];
    [[no_unique_address]] kiln_mma::UnitCopyOf<Use, m, n, k, Element> unit_copy;
};

template <class Fragment, class Value>
KILN_INLINE void fill_fragment(Fragment &tile, const Value &value)
{
    for (auto &element : tile.x)
        element = value;
}

template <class Use, int m, int n, int k, class Element, class Layout>
KILN_INLINE void load_matrix_sync(fragment<Use, m, n, k, Element, Layout> &tile,
                                  const kiln_mma::Stored<Element> *from, unsigned pitch)
{
    constexpr bool is_strided = __is_same(Use, matrix_a) != __is_same(Layout, row_major);
    using Places = kiln_mma::LayoutOf<Use, m, n, k, Element>;
    kiln_mma::load_elements<Places, Places::count, kiln_mma::Native<Element>, is_strided>(
        tile.x, from, pitch);
    if constexpr (decltype(tile.unit_copy)::exists)
        tile.unit_copy.template load<is_strided>(tile.x, from, pitch);
}

template <int m, int n, int k, class Element>
KILN_INLINE void load_matrix_sync(fragment<accumulator, m, n, k, Element> &tile,
                                  const Element *from, unsigned pitch, layout_t layout)
{
#pragma unroll
    for (int i = 0; i < tile.num_elements; i++) {
        auto place = kiln_mma::accumulator_place<m, n>(i);
        tile.x[i] = from[place.transposed_if(layout == mem_col_major).offset(pitch)];
    }
}

template <int m, int n, int k, class Element>
KILN_INLINE void store_matrix_sync(Element *to, const fragment<accumulator, m, n, k, Element> &tile,
                                   unsigned pitch, layout_t layout)
{
#pragma unroll
    for (int i = 0; i < tile.num_elements; i++) {
        auto place = kiln_mma::accumulator_place<m, n>(i);
        to[place.transposed_if(layout == mem_col_major).offset(pitch)] = tile.x[i];
    }
    kiln_cuda::sync_warp();
}

/* Computes d = a * b + c. `saturate` applies only to integers, and halves are summed as floats. */
template <int m, int n, int k, class Result, class Element, class LayoutA, class LayoutB,
          class Start>
KILN_INLINE void mma_sync(fragment<accumulator, m, n, k, Result> &d,
                          const fragment<matrix_a, m, n, k, Element, LayoutA> &a,
                          const fragment<matrix_b, m, n, k, Element, LayoutB> &b,
                          const fragment<accumulator, m, n, k, Start> &c, bool saturate = false)
{
    using Product = kiln_mma::TileProduct<m, n, k, kiln_mma::Native<Element>>;
    using Starts = kiln_mma::Vector<kiln_mma::Native<Start>, m * n / 32>;
    using Results = kiln_mma::Vector<kiln_mma::Native<Result>, m * n / 32>;
    auto sums =
        __builtin_convertvector(kiln_cuda::copy_bytes<Starts>(c.x), typename Product::Results);
    sums = kiln_mma::add_product<m, n, k, kiln_mma::Native<Element>>(a, b, sums, saturate);
    auto results = __builtin_convertvector(sums, Results);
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
