/* Implements <kiln/mma/product.h> on RDNA 3 and 4, where a wave is one warp. */
#ifndef KILN_MMA_RDNA_H
#define KILN_MMA_RDNA_H

#include <kiln/mma/instruction.h>

#define KILN_MMA_TILE

namespace kiln_mma
{

/*
 * One product of 16 x 16. A lane gives line lane % 16 of each operand: all of it on RDNA 3, and
 * half of it on RDNA 4. Its 8 sums are in column lane % 16. Sum i is in row 2 * i + lane / 16 on
 * RDNA 3, and in row i + lane / 16 * 8 on RDNA 4.
 */
template <class Element> struct WaveProduct;

#ifdef __GFX12__
constexpr int tile_elements = 8;
#define KILN_WMMA(name) __builtin_amdgcn_wmma_##name##_w32_gfx12
#else
constexpr int tile_elements = 16;
#define KILN_WMMA(name) __builtin_amdgcn_wmma_##name##_w32
#endif

constexpr int tile_columns = 1;
constexpr int lanes_per_line = 16 / tile_elements;

using HalfLine = Vector<_Float16, tile_elements>;
using ShortLine = Vector<short, tile_elements>;
using ByteLine = Vector<int, tile_elements / 4>;

KILN_MMA_INSTRUCTION(WaveProduct, _Float16, 8, HalfLine, KILN_WMMA(f32_16x16x16_f16)(a, b, c));
KILN_MMA_INSTRUCTION(WaveProduct, __bf16, 8, ShortLine, KILN_WMMA(f32_16x16x16_bf16)(a, b, c));
KILN_MMA_INSTRUCTION(WaveProduct, signed char, 8, ByteLine,
                     KILN_WMMA(i32_16x16x16_iu8)(true, a, true, b, c, false));

#undef KILN_WMMA

/*
 * Transposes 2 x 2 words. Of two lanes that are `distance` apart, the lower one trades its `second`
 * for the upper one's `first`. DPP can write to chosen quads, but not to chosen lanes of a quad.
 */
template <int distance> KILN_INLINE void trade(unsigned &first, unsigned &second)
{
    using kiln_cuda::Dpp;
    constexpr int up = Dpp::row_shr + distance, down = Dpp::row_shl + distance;
    constexpr int upper_quads = distance == 4 ? 0b1010 : 0b1100;
    unsigned given = first;
    if constexpr (distance == 1) {
        unsigned taken = kiln_cuda::shuffle_xor<32>(lane() % 2 ? first : second, 1, 32);
        first = lane() % 2 ? taken : first;
        second = lane() % 2 ? second : taken;
    } else {
        first = __builtin_amdgcn_update_dpp(first, second, up, 0xf, upper_quads, false);
        second = __builtin_amdgcn_update_dpp(second, given, down, 0xf, 0xf - upper_quads, false);
    }
}

/* Trades every two words of a vector whose indices differ only in the bit `stride`. */
template <int distance, int stride, class Values> KILN_INLINE Values trade_all(Values values)
{
    unsigned words[sizeof values / 4];
    __builtin_memcpy(words, &values, sizeof values);
#pragma unroll
    for (int i = 0; i < int(sizeof values / 4); i++)
        if (!(i & stride))
            trade<distance>(words[i], words[i + stride]);
    return copy_bytes<Values>(words);
}

/* Rows and columns are given in the order that leaves each sum in its proper half of the wave. */
KILN_INLINE unsigned tile_row()
{
    unsigned line = lane() % 16;
    unsigned half = lanes_per_line == 1 ? line % 2 : line / 8;
    unsigned sum = lanes_per_line == 1 ? line / 2 : line % 8;
    return sum / 2 % 2 * 8 + half * 4 + sum / 4 * 2 + sum % 2;
}

KILN_INLINE unsigned tile_column(int = 0)
{
    return lane() / 8 % 2 * 8 + lane() % 4 * 2 + lane() / 4 % 2;
}

KILN_INLINE unsigned tile_k(int element)
{
    return lane() / 16 % lanes_per_line * tile_elements + element;
}

/*
 * WMMA has no tf32, so here a word of floats holds two bf16 that add up to one. Two products give
 * the four terms of (a0 + a1) * (b0 + b1).
 */
template <class Left, int count, class Right = Left>
KILN_INLINE Sums<Left, 8> tile_product(Words<count> a, Words<count> b)
{
    Sums<Left, 8> sums;
    if constexpr (__is_same(Left, float)) {
        Words<2 * count> left, right;
        left.lo = left.hi = a;
        right.lo = b;
        right.hi = b << 16 | b >> 16;
        sums = run_instruction<WaveProduct, __bf16, __bf16, 2 * count>(left, right);
    } else {
        sums = run_instruction<WaveProduct, Left, Right, count>(a, b);
    }
    return trade_all<4, 1>(trade_all<8, 4>(sums));
}

/* Gathers the operands of a tile from fragments. A block that is missing repeats the first. */
template <class Left, class Right, int blocks, int depth>
KILN_INLINE Sums<Left, 2 * blocks> product_by_tile(Words<blocks * depth> a, Words<depth> b)
{
    constexpr int holders = 4 / lanes_per_line, count = holders * depth;
    unsigned first_holder = lane() / 16 % lanes_per_line * holders;
    unsigned row_holder = tile_row() % 8 * 4 + first_holder;
    unsigned column_holder = tile_column() % 8 * 4 + first_holder;
    if constexpr (blocks == 2) {
        /* Even lanes take the first block and odd lanes the second, so one shuffle serves both. */
        a = trade_all<1, 1>(a);
        row_holder += tile_row() / 8;
    }

    Words<count> row, column;
#pragma unroll
    for (int word = 0; word < count; word++) {
        int step = word / holders, holder = word % holders, odd = holder % blocks;
        row[word] = kiln_cuda::read_lane<32>(a[odd + blocks * step], row_holder + holder - odd);
        column[word] = kiln_cuda::read_lane<32>(b[step], column_holder + holder);
    }
    return copy_bytes<Sums<Left, 2 * blocks>>(tile_product<Left, count, Right>(row, column));
}

/*
 * Splits each tf32 into two bf16. That fails for an infinity or a NaN, and if the smaller part is
 * subnormal.
 */
template <int count> KILN_INLINE Words<count> split_tf32(Words<count> words, bool &failed)
{
    constexpr int nan_or_subnormal = 0x93;
#pragma unroll
    for (int i = 0; i < count; i++) {
        unsigned major = words[i] & 0xffff0000;
        float minor = element_of<float>(words[i], 0) - element_of<float>(major, 0);
        failed |= __builtin_amdgcn_classf(minor, nan_or_subnormal);
        words[i] = major | kiln_cuda::bits_of(minor) >> 16;
    }
    return words;
}

template <class Left, class Right, int blocks, int depth>
KILN_INLINE Sums<Left, 2 * blocks> product(Words<blocks * depth> a, Words<depth> b)
{
    if constexpr (__is_same(Left, float)) {
        bool failed = false;
        auto split_a = split_tf32<blocks * depth>(a, failed);
        auto split_b = split_tf32<depth>(b, failed);
        if (__builtin_expect(kiln_cuda::ballot<32>(failed), 0))
            return product_without_unit<Left, Right, blocks, depth>(a, b);
        return product_by_tile<Left, Right, blocks, depth>(split_a, split_b);
    } else {
        return product_by_tile<Left, Right, blocks, depth>(a, b);
    }
}

} // namespace kiln_mma

#endif
