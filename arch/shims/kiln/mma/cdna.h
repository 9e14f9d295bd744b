/*
 * Implements <kiln/mma/product.h> on CDNA, where a wave holds two warps.
 *
 * MFMA ignores EXEC. It would overwrite the registers of a warp that waits in another branch, so it
 * runs only when both warps are there. No sum has a term from the other warp, not even one that is
 * multiplied by zero, so an infinity or a NaN stays in its own row or column.
 */
#ifndef KILN_MMA_CDNA_H
#define KILN_MMA_CDNA_H

#include <kiln/mma/instruction.h>

namespace kiln_mma
{

/*
 * One product of 16 x 16. A lane gives a quarter of line lane % 16 of each operand. Its sums are in
 * column lane % 16, in the 4 rows from lane / 16 * 4.
 */
template <class Element> struct WaveProduct;

/* A product of 4 x 4 in each quad. A lane gives one row and one column, and gets that column. */
template <class Element> struct QuadProduct;

using FourHalves = Vector<_Float16, 4>;
using FourShorts = Vector<short, 4>;

#define KILN_MFMA(Shape, Element, Type, name) \
    KILN_MMA_INSTRUCTION(Shape, Element, 4, Type, __builtin_amdgcn_mfma_##name(a, b, c, 0, 0, 0))

/* A tf32 is multiplied as a float. Only gfx942 has xf32, and shuffles take most of the time. */
KILN_MFMA(WaveProduct, float, float, f32_16x16x4f32);

#if defined(__gfx908__) || defined(__gfx90a__)
/* gfx90a's 16-bit instructions flush the subnormals that NVIDIA's keep, and gfx908 lacks some. */
constexpr bool widens_halves = true;
KILN_MFMA(WaveProduct, signed char, int, i32_16x16x16i8);
#else
#define KILN_MMA_TILE
constexpr bool widens_halves = false;
KILN_MFMA(WaveProduct, _Float16, FourHalves, f32_16x16x16f16);
KILN_MFMA(WaveProduct, __bf16, FourShorts, f32_16x16x16bf16_1k);
KILN_MFMA(WaveProduct, signed char, long, i32_16x16x32_i8);
KILN_MFMA(QuadProduct, _Float16, FourHalves, f32_4x4x4f16);
KILN_MFMA(QuadProduct, __bf16, FourShorts, f32_4x4x4bf16_1k);
KILN_MFMA(QuadProduct, signed char, int, i32_4x4x4i8);
#endif

#undef KILN_MFMA

KILN_INLINE bool both_warps_are_active()
{
    return __builtin_amdgcn_ballot_w64(true) == ~0ull;
}

template <class Element, int count> KILN_INLINE Words<2 * count> widen(Words<count> pairs)
{
    Words<2 * count> floats;
#pragma unroll
    for (int i = 0; i < 2 * count; i++)
        floats[i] = kiln_cuda::bits_of(element_of<Element>(pairs[i / 2], i % 2));
    return floats;
}

template <class Left, class Right, int count>
KILN_INLINE Sums<Left, 4> wave_product(Words<count> a, Words<count> b)
{
    if constexpr (widens_halves && sizeof(Left) == 2)
        return wave_product<float, float, 2 * count>(widen<Left, count>(a), widen<Right, count>(b));
    else
        return run_instruction<WaveProduct, Left, Right, count>(a, b);
}

/*
 * Has the address of a shuffle from this lane computed here. All of a kernel's products then share
 * it, where they would each compute their own behind a branch.
 */
KILN_INLINE unsigned before_branch(unsigned source)
{
    __asm__ volatile("" : : "v"(4 * source));
    return source;
}

/*
 * Each instruction multiplies a block of rows from both warps by the columns of both, and the half
 * of its sums that mix the warps is dropped. The product is transposed, and the columns are ordered
 * so that a lane's 4 sums are one pair of neighbours for each warp.
 */
template <class Left, class Right, int blocks, int depth>
KILN_INLINE Sums<Left, 2 * blocks> product(Words<blocks * depth> a, Words<depth> b)
{
    unsigned wave_lane = kiln_cuda::lane_in_wave(), line = wave_lane % 16, quarter = wave_lane / 16;
    unsigned column = line / 2 % 2 * 8 + line / 4 * 2 + line % 2;
    unsigned column_source = before_branch(4 * column + quarter);
    unsigned row_source = before_branch(4 * line + quarter);
    unsigned sum_source = before_branch(wave_lane % 4 * 16 + wave_lane / 4);
    if (__builtin_expect(!both_warps_are_active(), false))
        return product_without_unit<Left, Right, blocks, depth>(a, b);

    Words<depth> columns = kiln_cuda::read_lane<64>(b, column_source), rows;
    Sums<Left, 2 * blocks> sums;
#pragma unroll
    for (int block = 0; block < blocks; block++) {
#pragma unroll
        for (int step = 0; step < depth; step++)
            rows[step] = kiln_cuda::read_lane<64>(a[block + blocks * step], row_source);
        Sums<Left, 4> pairs = wave_product<Right, Left, depth>(columns, rows);
        Sums<Left, 2> pair = kiln_cuda::read_lane<64>(line < 8 ? pairs.lo : pairs.hi, sum_source);
        sums[2 * block] = pair.x;
        sums[2 * block + 1] = pair.y;
    }
    return sums;
}

#ifdef KILN_MMA_TILE

/*
 * A tile is multiplied within quads, so no operand leaves its lane. Two neighbouring quads hold the
 * same 4 rows, and 8 columns each. A lane holds one row and two columns.
 */
constexpr int tile_elements = 16, tile_columns = 2;

KILN_INLINE unsigned tile_row()
{
    /* The lanes of a quad add 0, 1, 8 and 9, which the product and the mask give most cheaply. */
    return lane() / 8 * 2 + (lane() % 4 * 5 & 9);
}

KILN_INLINE unsigned tile_column(int element)
{
    return lane() % 8 * 2 + element / 16;
}

KILN_INLINE unsigned tile_k(int element)
{
    return element % 16;
}

/* Multiplies the rows of a quad by each of this lane's two columns. */
template <class Element, int count>
KILN_INLINE Sums<Element, 8> quad_products(Words<count> row, Words<2 * count> columns)
{
    Sums<Element, 8> sums;
    sums.lo = run_instruction<QuadProduct, Element, Element, count>(row, columns.lo);
    sums.hi = run_instruction<QuadProduct, Element, Element, count>(row, columns.hi);
    return sums;
}

/* Does the same without MFMA. Each turn of the loop shifts the sums of one more row in. */
template <class Element, int count>
KILN_INLINE Sums<Element, 8> quad_products_without_unit(Words<count> row, Words<2 * count> columns)
{
    const Dot<Element, Element> add_dot;
    Sums<Element, 8> sums = 0;
#pragma nounroll
    for (int holder = 0; holder < 4; holder++) {
        Sum<Element> even = 0, odd = 0;
#pragma unroll
        for (int word = 0; word < count; word++) {
            unsigned other_row = kiln_cuda::shuffle<32>(row[word], holder, 4);
            even = in_turn(add_dot(other_row, in_turn(columns.lo[word]), even));
            odd = in_turn(add_dot(other_row, in_turn(columns.hi[word]), odd));
        }
        sums = {sums[1], sums[2], sums[3], even, sums[5], sums[6], sums[7], odd};
    }
    return sums;
}

/* A warp that is its whole thread block has no neighbour to harm. */
KILN_INLINE bool block_is_one_warp()
{
    return __builtin_amdgcn_workgroup_size_x() * __builtin_amdgcn_workgroup_size_y() *
               __builtin_amdgcn_workgroup_size_z() ==
           32;
}

#define KILN_SELECT(result, other, own, shift)                         \
    "v_cndmask_b32_dpp " #result ", " #other ", " #own ", vcc " #shift \
    ":4 row_mask:0xf bank_mask:0xf bound_ctrl:1\n"

/*
 * Each quad has summed its own 8 columns for its own rows and its neighbour's, and here they trade.
 * The compiler would take 16 instructions, since it never joins a select with DPP. It adds no waits
 * around assembly, so the first s_nop waits for the MFMA, and the last for whatever comes next.
 */
template <class Values>
__device__ __attribute__((always_inline)) inline Values trade_between_quads(Values in)
{
    constexpr unsigned long long even_quads = 0x0f0f0f0f0f0f0f0f;
    Values out;
    /* clang-format off */
    __asm__("s_mov_b64 vcc, %16\n"
            "s_nop 4\n"
            KILN_SELECT(%0, %9, %8, row_shr)
            KILN_SELECT(%1, %13, %12, row_shr)
            KILN_SELECT(%2, %11, %10, row_shr)
            KILN_SELECT(%3, %15, %14, row_shr)
            "s_not_b64 vcc, vcc\n"
            KILN_SELECT(%4, %8, %9, row_shl)
            KILN_SELECT(%5, %12, %13, row_shl)
            KILN_SELECT(%6, %10, %11, row_shl)
            KILN_SELECT(%7, %14, %15, row_shl)
            "s_nop 1"
            : "=&v"(out[0]), "=&v"(out[1]), "=&v"(out[2]), "=&v"(out[3]),
              "=&v"(out[4]), "=&v"(out[5]), "=&v"(out[6]), "=&v"(out[7])
            : "v"(in[0]), "v"(in[1]), "v"(in[2]), "v"(in[3]),
              "v"(in[4]), "v"(in[5]), "v"(in[6]), "v"(in[7]), "s"(even_quads)
            : "vcc", "scc");
    /* clang-format on */
    return out;
}

#undef KILN_SELECT

template <class Element, int count>
KILN_INLINE Sums<Element, 8> tile_product(Words<count> a, Words<2 * count> b)
{
    bool is_safe = block_is_one_warp() || both_warps_are_active();
    return trade_between_quads(__builtin_expect(is_safe, true)
                                   ? quad_products<Element, count>(a, b)
                                   : quad_products_without_unit<Element, count>(a, b));
}

#endif

} // namespace kiln_mma

#endif
