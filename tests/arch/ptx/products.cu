// Kernels of one matrix product each, whose machine code test_matrix_products.py reads.
#include <mma.h>

using namespace nvcuda::wmma;

#define MMA(name, form)                                                                 \
    extern "C" __global__ void name(uint4 *sums, const uint4 *left, const uint2 *right) \
    {                                                                                   \
        uint4 d = sums[threadIdx.x], a = left[threadIdx.x];                             \
        uint2 b = right[threadIdx.x];                                                   \
        asm("mma.sync.aligned." form                                                    \
            " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"          \
            : "+r"(d.x), "+r"(d.y), "+r"(d.z), "+r"(d.w)                                \
            : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));              \
        sums[threadIdx.x] = d;                                                          \
    }

MMA(mma_f16, "m16n8k16.row.col.f32.f16.f16.f32")
MMA(mma_bf16, "m16n8k16.row.col.f32.bf16.bf16.f32")
MMA(mma_tf32, "m16n8k8.row.col.f32.tf32.tf32.f32")
MMA(mma_s8, "m16n8k32.row.col.s32.s8.s8.s32")

#define WMMA(name, k, Element, Stored, Sum)                                             \
    extern "C" __global__ void name(Sum *sums, const Stored *left, const Stored *right) \
    {                                                                                   \
        fragment<matrix_a, 16, 16, k, Element, row_major> a;                            \
        fragment<matrix_b, 16, 16, k, Element, col_major> b;                            \
        fragment<accumulator, 16, 16, k, Sum> d;                                        \
        load_matrix_sync(a, left, k);                                                   \
        load_matrix_sync(b, right, k);                                                  \
        fill_fragment(d, 0);                                                            \
        mma_sync(d, a, b, d);                                                           \
        store_matrix_sync(sums, d, 16, mem_row_major);                                  \
    }

WMMA(wmma_f16, 16, __half, __half, float)
WMMA(wmma_bf16, 16, __nv_bfloat16, __nv_bfloat16, float)
WMMA(wmma_tf32, 8, precision::tf32, float, float)
WMMA(wmma_s8, 16, signed char, signed char, int)
