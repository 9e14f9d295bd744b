// nvcuda::wmma at 16 x 16, where each warp has its own operands and reads its sums from x[]. First
// all warps multiply, and then one of each pair. Operands are small, so that sums are exact.
#include <mma.h>

#include "probe.cuh"

using namespace nvcuda::wmma;

template <int k, class Element, class Sum, class Noted, class LayoutA, class LayoutB, class Draw>
static INLINE void multiply(Probe &p, float *memory, Draw draw, Sum start, bool saturate = false)
{
    using Stored = decltype(draw(0));
    Stored *operands = (Stored *)(memory + p.thread / 32 * 256);
    __syncwarp();
#pragma unroll 1
    for (int i = p.thread % 32; i < 256; i += 32)
        operands[i] = draw(int(p.random()));
    __syncwarp();

    fragment<matrix_a, 16, 16, k, Element, LayoutA> a;
    fragment<matrix_b, 16, 16, k, Element, LayoutB> b;
    fragment<accumulator, 16, 16, k, Sum> sums;
    load_matrix_sync(a, operands, 16);
    load_matrix_sync(b, operands, 16);
    for (int i = 0; i < sums.num_elements; i++)
        sums.x[i] = start + Sum(int(p.random() % 64));
    if constexpr (sizeof(Stored) == 1)
        mma_sync(sums, a, b, sums, saturate);
    else
        mma_sync(sums, a, b, sums);
    for (int i = 0; i < sums.num_elements; i++)
        p.note(Noted(sums.x[i]));
}

static INLINE void exercise(Probe &p)
{
    __shared__ __align__(32) float memory[4 * 256];
    auto halves = [](int bits) { return __half(bits >> 23); };
    auto small_halves = [](int bits) { return __half(bits >> 28); };
    auto brains = [](int bits) {
        return __nv_bfloat16(bits % 512 ? bits >> 24 : __builtin_inff());
    };
    auto noisy = [](int bits) { return __int_as_float((bits & 0x807f9fff) | 0x43800000); };
    auto bytes = [](int bits) { return (signed char)bits; };
    auto unsigned_bytes = [](int bits) { return (unsigned char)bits; };
#pragma unroll 1
    for (int pass = 0; pass < (p.thread / 32 % 3 ? 1 : 2); pass++) {
        multiply<16, __half, float, float, row_major, row_major>(p, memory, halves, 1);
        multiply<16, __half, __half, float, col_major, col_major>(p, memory, small_halves, 1);
        multiply<16, __nv_bfloat16, float, float, row_major, col_major>(p, memory, brains, 1);
        multiply<8, precision::tf32, float, float, col_major, row_major>(p, memory, noisy, 1);
        multiply<16, signed char, int, int, row_major, row_major>(p, memory, bytes, 0x7fffe000,
                                                                  true);
        multiply<16, unsigned char, int, int, col_major, row_major>(p, memory, unsigned_bytes,
                                                                    0x7ffc0000);
    }
}
