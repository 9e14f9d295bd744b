// Kernels reach into wmma's operands, and rely on how many elements a lane has and on which ones.
#include "probe.cuh"

#include <cuda/std/type_traits>
#include <mma.h>

using namespace nvcuda::wmma;

constexpr int PITCH = 32;

template <class Stored> static INLINE Stored *numbers()
{
    __shared__ __align__(32) unsigned char bytes[PITCH * PITCH * sizeof(Stored)];
    return (Stored *)bytes;
}

// Each place of the matrix holds its row, or its column.
template <class Stored> static INLINE void fill(bool with_rows)
{
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x; i < PITCH * PITCH; i += THREADS)
        numbers<Stored>()[i] = Stored(float(with_rows ? i / PITCH : i % PITCH));
    __syncthreads();
}

template <class Fragment> static INLINE void note_elements(Probe &p)
{
    Fragment tile;
    load_matrix_sync(tile, numbers<typename Fragment::storage_element_type>(), PITCH);
    unsigned digits = tile.num_elements;
#pragma unroll
    for (int i = 0; i < tile.num_elements; i++)
        digits = digits * 37 + int(float(tile.x[i]));
    p.note(digits);
}

// An operand is changed in one element, or is made by hand, and then multiplied.
template <int m, int n, int k, class Element, class Sum> static INLINE void multiply(Probe &p)
{
    fragment<matrix_a, m, n, k, Element, row_major> a, by_hand;
    fragment<matrix_b, m, n, k, Element, col_major> b;
    fragment<accumulator, m, n, k, Sum> sums;
    using Stored = typename decltype(a)::storage_element_type;
    load_matrix_sync(a, numbers<Stored>(), PITCH);
    load_matrix_sync(b, numbers<Stored>(), PITCH);
    fill_fragment(sums, 0);
    Stored changed = Stored(float(p.random() % 8));
    if constexpr (sizeof b.x > sizeof changed)
        b.x[1] = changed;
    mma_sync(sums, a, b, sums);
#pragma unroll
    for (int i = 0; i < by_hand.num_elements; i++)
        by_hand.x[i] = Stored(float(p.random() % 8));
    load_matrix_sync(b, numbers<Stored>(), PITCH);
    mma_sync(sums, by_hand, b, sums);
    if (p.thread / 32 % 2)
        a = by_hand;
    mma_sync(sums, a, b, sums);
#pragma unroll
    for (int i = 0; i < sums.num_elements; i++)
        p.note(int(sums.x[i]));
}

template <int m, int n, int k, class Element, class Sum> static INLINE void check_shape(Probe &p)
{
    note_elements<fragment<matrix_a, m, n, k, Element, row_major>>(p);
    note_elements<fragment<matrix_b, m, n, k, Element, col_major>>(p);
    // For bf16 in the other two layouts, NVIDIA's own GPUs differ from each other.
    if constexpr (!cuda::std::is_same_v<Element, __nv_bfloat16>) {
        note_elements<fragment<matrix_a, m, n, k, Element, col_major>>(p);
        note_elements<fragment<matrix_b, m, n, k, Element, row_major>>(p);
    }
    multiply<m, n, k, Element, Sum>(p);
}

template <class Element, class Sum> static INLINE void check_type(Probe &p, bool with_rows)
{
    fill<Element>(with_rows);
    check_shape<16, 16, 16, Element, Sum>(p);
    check_shape<32, 8, 16, Element, Sum>(p);
    check_shape<8, 32, 16, Element, Sum>(p);
}

static INLINE void exercise(Probe &p)
{
    if (p.hash != 0) // One round shows it all.
        return;
#pragma unroll 1
    for (int with_rows = 0; with_rows < 2; with_rows++) {
        check_type<__half, float>(p, with_rows);
        check_type<__nv_bfloat16, float>(p, with_rows);
        check_type<signed char, int>(p, with_rows);
        fill<float>(with_rows);
        check_shape<16, 16, 8, precision::tf32, float>(p);
        fill<double>(with_rows);
        check_shape<8, 8, 4, double, double>(p);
    }
}
