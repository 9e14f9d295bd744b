/*
 * Implements nvcuda::wmma on the GPU's matrix unit.
 *
 * Fragments are laid out as on Ampere, which CUDA does not promise but kernels rely on. The
 * operands of a 16 x 16 x 16 tile are faster in another layout, which they get only while the
 * source cannot see it. To use their bytes is then an error. The daemon recognises that by its
 * text, and compiles again with KILN_OPEN_FRAGMENTS.
 */
#ifndef KILN_MMA_H
#define KILN_MMA_H

#include <cuda_bf16.h>
#include <kiln/mma/sealed.h>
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

template <class Use> constexpr bool is_left = __is_same(Use, nvcuda::wmma::matrix_a);

template <class Use> constexpr bool is_operand = !__is_same(Use, nvcuda::wmma::accumulator);

/* A lane holds this many of an accumulator's m x n elements, which 8 quads of 4 lanes share. */
template <int m, int n> constexpr int sum_count = m / 8 * n / 4;

template <class Use, int m, int n, int k, class Element>
constexpr int count_on_nvidia =
    is_operand<Use> ? OperandLayout<is_left<Use>, m, n, k, Native<Element>>::count
                    : sum_count<m, n>;

template <int m, int n, int k, class Element>
using Product = typename kiln_cuda::Choose<has_unit_layout<m, n, k>, UnitProduct<Native<Element>>,
                                           TileProduct<m, n, k, Native<Element>>>::Type;

template <class Use, int m, int n, int k, class Element,
          bool is_hidden = (has_unit_layout<m, n, k> && is_operand<Use>)>
struct Elements {
    using Places = OperandLayout<is_left<Use>, m, n, k, Native<Element>>;
    using Held = Stored<Element>[count_on_nvidia<Use, m, n, k, Element>];

    alignas(8) Held x;

    KILN_INLINE void set(const Held &from) { __builtin_memcpy((void *)x, from, sizeof x); }
    KILN_INLINE void get(Held &to) const { __builtin_memcpy((void *)to, x, sizeof x); }
};

#define KILN_LOOKS_INSIDE __attribute__((unavailable("kiln_mma::source_looks_into_a_fragment")))

template <class Use, class Element>
using HeldForUnit = Stored<Element>[UnitLayout<is_left<Use>, Native<Element>>::count];

template <class Use, int m, int n, int k, class Element>
struct Elements<Use, m, n, k, Element, true> : Sealed<Use, HeldForUnit<Use, Element>> {
    using Places = UnitLayout<is_left<Use>, Native<Element>>;

    static Stored<Element> x[count_on_nvidia<Use, m, n, k, Element>] KILN_LOOKS_INSIDE;
    __host__ __device__ void operator&() const KILN_LOOKS_INSIDE;
};

#undef KILN_LOOKS_INSIDE

} // namespace kiln_mma

namespace nvcuda
{
namespace wmma
{

template <class Use, int m, int n, int k, class Element, class Layout = void>
struct fragment : kiln_mma::Elements<Use, m, n, k, Element> {
    static_assert(m && kiln_cuda::warp_size == 32, KILN_MIXED_WIDTHS);
    using element_type = kiln_mma::Stored<Element>;
    using storage_element_type = element_type;
    enum {
        num_elements = kiln_mma::count_on_nvidia<Use, m, n, k, Element>,
        num_storage_elements = num_elements
    };
};

template <class Fragment, class Value>
KILN_INLINE void fill_fragment(Fragment &tile, const Value &value)
{
    typename Fragment::Held elements;
#pragma unroll
    for (auto &element : elements)
        element = value;
    tile.set(elements);
}

template <class Use, int m, int n, int k, class Element, class Layout>
KILN_INLINE void load_matrix_sync(fragment<Use, m, n, k, Element, Layout> &tile,
                                  const kiln_mma::Stored<Element> *from, unsigned pitch)
{
    constexpr bool is_strided = __is_same(Use, matrix_a) != __is_same(Layout, row_major);
    constexpr int run = is_strided ? 1 : kiln_mma::per_word<kiln_mma::Native<Element>>;
    using Places = typename kiln_mma::Elements<Use, m, n, k, Element>::Places;
    typename kiln_mma::Elements<Use, m, n, k, Element>::Held elements;
#pragma unroll
    for (int i = 0; i < Places::count; i += run) {
        size_t offset = Places::place(i).transposed_if(is_strided).offset(pitch);
        __builtin_memcpy((void *)&elements[i], from + offset, run * sizeof *from);
    }
    tile.set(elements);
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
    using Product = kiln_mma::Product<m, n, k, Element>;
    using Starts = kiln_mma::Vector<kiln_mma::Native<Start>, kiln_mma::sum_count<m, n>>;
    using Results = kiln_mma::Vector<kiln_mma::Native<Result>, kiln_mma::sum_count<m, n>>;
    auto sums =
        __builtin_convertvector(kiln_cuda::copy_bytes<Starts>(c.x), typename Product::Results);
    typename kiln_mma::Elements<matrix_a, m, n, k, Element>::Held left;
    typename kiln_mma::Elements<matrix_b, m, n, k, Element>::Held right;
    a.get(left);
    b.get(right);
    sums = Product::add(left, right, sums, saturate);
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
