/* Wide products: four neighbouring waves multiply together, in the background, and read the right
 * operand straight from LDS. KILN_WIDE_MATRIX is 1 where the target can, which is on sm_90a
 * (wgmma). Elsewhere it is 0, and nothing else here is defined.
 *
 * The four waves, of which the first is a multiple of four, make each call together. Each has its
 * own left operand and its own tiles, as in <kiln/matrix.h>, and they share the right operand.
 *
 *     fill the panel; kiln_wide_publish(); kiln_barrier();
 *     kiln_wide_begin(tiles); kiln_wide_multiply(...)...; kiln_wide_end();
 *     other work; kiln_wide_wait<0>(tiles);
 *
 * Until the wait, nothing else may touch the tiles or change the operands. In a loop, make the left
 * operand anew in each turn: ptxas 13.0 may overwrite the registers of one that is kept. */
#ifndef KILN_MATRIX_WIDE_H
#define KILN_MATRIX_WIDE_H

#include <kiln/matrix.h>

#if !defined(KILN_PTX_HAS_WGMMA)
#define KILN_WIDE_MATRIX 0
#else

#define KILN_WIDE_MATRIX 1
#define KILN_WIDE_TILES 4 /* So many tiles, side by side, come from one product. */
#define KILN_WIDE_ALIGNMENT 1024

/* A matrix in LDS, as the hardware reads it: bands of 64 columns, in which the 16-byte chunks of a
 * row trade places by the row's number. Rows is a multiple of 8, and Columns of 64. */
template <typename Element, int Rows, int Columns>
struct alignas(KILN_WIDE_ALIGNMENT) kiln_wide_panel {
    static constexpr int row_count = Rows;

    Element bands[Columns / 64][Rows][64];

    KILN_METHOD Element *at(kiln_u32 row, kiln_u32 column)
    {
        return &bands[column / 64][row][column % 64 ^ row % 8 * 8];
    }

    /* Names the operand that starts here, at a row that is a multiple of 8. The fields are the
     * address, the 1,024 bytes from 8 rows to the next, both in chunks, and the 128-byte swizzle.
     */
    KILN_METHOD kiln_u64 describe(int row, int column) const
    {
        kiln_u32 offset = (column / 64 * Rows + row) * 8 + column % 64 / 8;
        return (kiln_ptx_shared(this) % 0x40000 / 16 + offset) | 64ULL << 32 | 1ULL << 62;
    }
};

/* The first address from `lds` on where a panel may start. */
KILN_FUNCTION void *kiln_wide_align(void *lds)
{
    return (char *)lds + -kiln_ptx_shared(lds) % KILN_WIDE_ALIGNMENT;
}

/* tiles[0 .. 3] += left * right, or = if `replace`. right[n][k] is the panel's element at
 * (row + n, column + k), or if Transposed at (row + k, column + n). */
template <bool Transposed, typename Element, int Rows, int Columns>
KILN_FUNCTION void kiln_wide_multiply(kiln_tile *tiles, const kiln_left<Element> &left,
                                      const kiln_wide_panel<Element, Rows, Columns> &panel, int row,
                                      int column, bool replace = false)
{
    kiln_u64 second =
        Transposed ? panel.describe(row + 16, column) : panel.describe(row, column + 16);
    kiln_ptx_wgmma<Transposed>(Element(), tiles, left.halves[0], panel.describe(row, column),
                               !replace);
    kiln_ptx_wgmma<Transposed>(Element(), tiles, left.halves[1], second, true);
}

/* Keeps the compiler from moving a use of the tiles across this point. */
template <int Count> KILN_FUNCTION void kiln_wide_pin(kiln_tile (&tiles)[Count])
{
    KILN_UNROLL
    for (int i = 0; i < Count * 8; i++)
        kiln_ptx_pin(tiles[i / 8].at[i / 4 % 2][i % 4]);
}

/* Lets wide products see what this thread has written or copied to LDS. */
KILN_FUNCTION void kiln_wide_publish()
{
    kiln_ptx_fence_proxy_async();
}

template <int Count> KILN_FUNCTION void kiln_wide_begin(kiln_tile (&tiles)[Count])
{
    kiln_wide_pin(tiles);
    kiln_ptx_wgmma_fence();
}

KILN_FUNCTION void kiln_wide_end()
{
    kiln_ptx_wgmma_commit_group();
}

/* Waits for the batch, from begin to end, that wrote these tiles. Later batches may go on: say how
 * many there are. */
template <int Later, int Count> KILN_FUNCTION void kiln_wide_wait(kiln_tile (&tiles)[Count])
{
    kiln_ptx_wgmma_wait_group<Later>();
    kiln_wide_pin(tiles);
}

#endif
#endif
