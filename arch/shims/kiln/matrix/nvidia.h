/*
 * Implements <kiln/matrix.h> for NVIDIA. Tiles and operands are made of 8 x 8 matrices. Of each
 * such matrix, lane l holds two elements in row l / 4: column 2 * (l % 4) and the next.
 */
#ifndef KILN_MATRIX_NVIDIA_H
#define KILN_MATRIX_NVIDIA_H

#include <kiln/matrix/instructions.h>

#define KILN_TILE_ROWS 2
#define KILN_TILE_COLUMNS 4
#define KILN_TILE_RUN 2
#define KILN_TILE_TRANSPOSES 1

struct kiln_tile {
    float at[KILN_TILE_ROWS][KILN_TILE_COLUMNS];
};

/* Each half covers 16 values of k. Its four 8 x 8 matrices go along m first, then along k. */
template <typename Element> struct kiln_left {
    kiln_u32 halves[2][4];
};

/* In a right operand, each half's four matrices go along k first, then along n. */
template <typename Element> struct kiln_right {
    kiln_u32 halves[2][4];
};

KILN_FUNCTION int kiln_tile_row(int r)
{
    return 8 * r + kiln_lane() / 4;
}

KILN_FUNCTION int kiln_tile_column(int c)
{
    return c / 2 * 8 + kiln_lane() % 4 * 2 + c % 2;
}

template <typename Value, typename Combine>
KILN_FUNCTION Value kiln_tile_reduce(Value value, Combine combine)
{
    return kiln_wave_reduce<4>(value, combine);
}

template <typename Element>
KILN_FUNCTION kiln_left<Element> kiln_load_left(const Element *lds, int pitch)
{
    const Element *row = lds + kiln_lane() % 16 * pitch + kiln_lane() / 16 * 8;
    kiln_left<Element> left;
    kiln_ptx_ldmatrix(left.halves[0], row);
    kiln_ptx_ldmatrix(left.halves[1], row + 16);
    return left;
}

template <typename Element>
KILN_FUNCTION kiln_right<Element> kiln_load_right(const Element *lds, int pitch)
{
    int lane = kiln_lane();
    const Element *row = lds + (lane / 16 * 8 + lane % 8) * pitch + lane / 8 % 2 * 8;
    kiln_right<Element> right;
    kiln_ptx_ldmatrix(right.halves[0], row);
    kiln_ptx_ldmatrix(right.halves[1], row + 16);
    return right;
}

template <typename Element>
KILN_FUNCTION kiln_right<Element> kiln_load_right_transposed(const Element *lds, int pitch)
{
    const Element *row = lds + kiln_lane() % 16 * pitch + kiln_lane() / 16 * 8;
    kiln_right<Element> right;
    kiln_ptx_ldmatrix_trans(right.halves[0], row);
    kiln_ptx_ldmatrix_trans(right.halves[1], row + 16 * pitch);
    return right;
}

template <typename Element>
KILN_FUNCTION kiln_left<Element> kiln_tiles_to_left(const kiln_tile &low, const kiln_tile &high)
{
    kiln_left<Element> left;
    KILN_UNROLL
    for (int w = 0; w < 4; w++) {
        left.halves[0][w] = kiln_word<Element>::pack(&low.at[w % 2][w / 2 * 2]);
        left.halves[1][w] = kiln_word<Element>::pack(&high.at[w % 2][w / 2 * 2]);
    }
    return left;
}

template <typename Element>
KILN_FUNCTION void kiln_tile_multiply(kiln_tile &tile, const kiln_left<Element> &left,
                                      const kiln_right<Element> &right)
{
    KILN_UNROLL
    for (int h = 0; h < 2; h++) {
        kiln_ptx_mma(Element(), tile.at[0], tile.at[1], left.halves[h], right.halves[h]);
        kiln_ptx_mma(Element(), tile.at[0] + 2, tile.at[1] + 2, left.halves[h],
                     right.halves[h] + 2);
    }
}

template <typename Element> struct kiln_copy {
    KILN_METHOD void start(Element *lds, const Element *global) { kiln_ptx_cp_async(lds, global); }
    KILN_METHOD void finish(Element *) const {}
};

KILN_FUNCTION void kiln_wait_for_copies()
{
    kiln_ptx_cp_async_wait_all();
}

#endif
