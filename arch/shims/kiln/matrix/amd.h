/*
 * Implements <kiln/matrix.h> for AMD.
 *
 * MFMA and WMMA give each lane part of one column of their result. This file passes them the
 * operands swapped, so that a lane gets part of one row instead. A tile then already has the layout
 * of the next product's left operand. Below, a group is 16 neighbouring lanes, one for each row.
 */
#ifndef KILN_MATRIX_AMD_H
#define KILN_MATRIX_AMD_H

#include <kiln/matrix/instructions.h>

#define KILN_TILE_ROWS 1
#define KILN_TILE_COLUMNS (16 * 16 / KILN_WAVE_SIZE)
#define KILN_TILE_RUN KILN_TILE_COLUMNS
#define KILN_TILE_TRANSPOSES 0

struct kiln_tile {
    float at[KILN_TILE_ROWS][KILN_TILE_COLUMNS];
};

template <typename Element> struct kiln_left {
    kiln_vector<Element, KILN_AMD_OPERAND_RUN> halves[2];
};

template <typename Element> struct kiln_right {
    kiln_vector<Element, KILN_AMD_OPERAND_RUN> halves[2];
};

KILN_FUNCTION int kiln_tile_row(int)
{
    return kiln_lane() % 16;
}

KILN_FUNCTION int kiln_tile_column(int c)
{
    return kiln_lane() / 16 * KILN_TILE_COLUMNS + c;
}

template <typename Value, typename Combine>
KILN_FUNCTION Value kiln_tile_reduce(Value value, Combine combine)
{
    KILN_UNROLL
    for (int mask = 16; mask < KILN_WAVE_SIZE; mask *= 2)
        value = combine(value, kiln_shuffle_xor(value, mask));
    return value;
}

template <typename Operand, typename Element>
KILN_FUNCTION Operand kiln_load_row(const Element *row)
{
    row += kiln_lane() / 16 * KILN_AMD_OPERAND_RUN % 16;
    return {{kiln_load<Element, KILN_AMD_OPERAND_RUN>(row),
             kiln_load<Element, KILN_AMD_OPERAND_RUN>(row + 16)}};
}

template <typename Element>
KILN_FUNCTION kiln_left<Element> kiln_load_left(const Element *lds, int pitch)
{
    return kiln_load_row<kiln_left<Element>>(lds + kiln_lane() % 16 * pitch);
}

template <typename Element>
KILN_FUNCTION kiln_right<Element> kiln_load_right(const Element *lds, int pitch)
{
    int row = kiln_lane() % 16;
    /*
     * gfx11 gives even results to one group and odd ones to the other. Loading the rows in this
     * order undoes that, so that each group holds neighbouring columns.
     */
    if (KILN_AMD_OPERAND_RUN == 16)
        row = row % 2 * 8 + row / 2;
    return kiln_load_row<kiln_right<Element>>(lds + row * pitch);
}

template <typename Element>
KILN_FUNCTION kiln_vector<Element, KILN_AMD_OPERAND_RUN> kiln_tile_to_half(const kiln_tile &tile)
{
    auto own = kiln_pack<Element>(tile.at[0]);
#if KILN_AMD_OPERAND_RUN == 16
    /* On gfx11, an operand needs the whole row in both groups, so they exchange their halves. */
    kiln_vector<Element, 16> whole;
    KILN_UNROLL
    for (int w = 0; w < 4; w++) {
        kiln_u32 word = own.words[w];
        kiln_u32 other = kiln_amd_other_group(word);
        whole.words[w] = kiln_lane() < 16 ? word : other;
        whole.words[w + 4] = kiln_lane() < 16 ? other : word;
    }
    return whole;
#else
    return own;
#endif
}

template <typename Element>
KILN_FUNCTION kiln_left<Element> kiln_tiles_to_left(const kiln_tile &low, const kiln_tile &high)
{
    return {{kiln_tile_to_half<Element>(low), kiln_tile_to_half<Element>(high)}};
}

template <typename Element>
KILN_FUNCTION void kiln_tile_multiply(kiln_tile &tile, const kiln_left<Element> &left,
                                      const kiln_right<Element> &right)
{
    kiln_amd_multiply(tile.at[0], right.halves, left.halves);
}

/* The bytes stay in registers until finish(), and the compiler inserts the wait for the load. */
template <typename Element> struct kiln_copy {
    kiln_vector<Element> held;

    KILN_METHOD void start(Element *, const Element *global) { held = kiln_load(global); }
    KILN_METHOD void finish(Element *lds) const { kiln_store(lds, held); }
};

KILN_FUNCTION void kiln_wait_for_copies() {}

#endif
