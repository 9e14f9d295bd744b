// nvcuda::wmma in each type and shape, on small integers, whose sums are exact in any order.
#include <mma.h>

#include "probe.cuh"

using namespace nvcuda::wmma;

constexpr int PITCH = 32, TILE = PITCH * PITCH;

template <int m, int n, int k, class Element, class Sum, class LayoutA, class LayoutB,
          class Stored = Element>
static INLINE void multiply(Probe &p, double *memory, layout_t layout)
{
    Stored *operands = (Stored *)memory;
    Sum *sums = (Sum *)(memory + TILE) + p.thread / 32 * TILE;
    for (int i = p.thread; i < TILE; i += THREADS)
        operands[i] = Stored(int(p.random() % 9) - 4);
    __syncthreads();

    fragment<matrix_a, m, n, k, Element, LayoutA> a;
    fragment<matrix_b, m, n, k, Element, LayoutB> b;
    fragment<accumulator, m, n, k, Sum> c, d;
    load_matrix_sync(a, operands, PITCH);
    load_matrix_sync(b, operands, PITCH);
    fill_fragment(c, Sum(int(p.thread / 32)));
    mma_sync(c, a, b, c);
    for (int i = 0; i < c.num_elements; i++)
        p.note(float(c.x[i]));
    store_matrix_sync(sums, c, PITCH, layout);
    __syncwarp();
    load_matrix_sync(c, sums, PITCH, layout);
    mma_sync(d, a, b, c);
    store_matrix_sync(sums, d, PITCH, mem_row_major);
    __syncwarp();
    for (int i = p.thread % 32; i < m * n; i += 32)
        p.note(float(sums[i / n * PITCH + i % n]));
    __syncthreads();
}

static INLINE void exercise(Probe &p)
{
    __shared__ __align__(32) double memory[5 * TILE];
    multiply<16, 16, 16, __half, float, row_major, col_major>(p, memory, mem_row_major);
    multiply<32, 8, 16, __half, __half, col_major, row_major>(p, memory, mem_col_major);
    multiply<8, 32, 16, __nv_bfloat16, float, row_major, row_major>(p, memory, mem_col_major);
    multiply<16, 16, 16, signed char, int, col_major, col_major>(p, memory, mem_row_major);
    multiply<8, 32, 16, unsigned char, int, col_major, row_major>(p, memory, mem_row_major);
    multiply<16, 16, 8, precision::tf32, float, row_major, col_major, float>(p, memory,
                                                                             mem_row_major);
    multiply<8, 8, 4, double, double, row_major, col_major>(p, memory, mem_col_major);
    p.note(__float_to_tf32(int(p.random()) / 7.0f));
}
