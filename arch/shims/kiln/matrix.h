/* A wave's matrix tile: MFMA on CDNA, WMMA on RDNA 3 and 4, mma on NVIDIA from sm_80.
 *
 * KILN_MATRIX is 1 where the target has such instructions. Elsewhere it is 0, and there is no tile.
 * Every lane of the wave must make each call together. An Element is kiln_f16 or kiln_bf16.
 *
 * The one product is tile[m][n] += sum over k of left[m][k] * right[n][k], where m and n are below
 * KILN_TILE_SIZE (16) and k is below KILN_TILE_DEPTH (32):
 *
 *     kiln_tile tile = {};
 *     kiln_tile_multiply(tile, kiln_load_left(a, pitch), kiln_load_right(b, pitch));
 *
 * kiln_tile                      A lane's share of the floats, tile.at[r][c], with r below
 *                                KILN_TILE_ROWS and c below KILN_TILE_COLUMNS.
 * kiln_tile_row(r), _column(c)   The m and the n of at[r][c] in this lane. Columns come in runs of
 *                                KILN_TILE_RUN neighbours, which start at a multiple of it.
 * kiln_tile_reduce(value, combine)  Combines the values of the lanes that share their rows.
 *
 * Operands are read from LDS. Their rows are aligned to 16 bytes and `pitch` elements apart; a
 * pitch that is an odd multiple of 8 spreads them over the banks.
 *
 * kiln_load_left(lds, pitch)     left[m][k] is lds[m * pitch + k].
 * kiln_load_right(lds, pitch)    right[n][k] is lds[n * pitch + k].
 * kiln_load_right_transposed(lds, pitch)  right[n][k] is lds[k * pitch + n]. It exists where
 *                                KILN_TILE_TRANSPOSES is 1; elsewhere, transpose on the way to LDS.
 * kiln_tiles_to_left<Element>(low, high)  Two tiles side by side, rounded, as a left operand.
 *
 * A kiln_copy<Element> brings 16 aligned bytes from global memory to LDS while the wave computes:
 * copy.start(lds, global), other work, then copy.finish(lds) and one kiln_wait_for_copies() for all
 * of a thread's copies. The bytes may land at any time between the first call and the last. */
#ifndef KILN_MATRIX_H
#define KILN_MATRIX_H

#include <kiln/device.h>

#include <kiln/matrix/instructions.h>

#define KILN_TILE_SIZE 16
#define KILN_TILE_DEPTH 32

#if defined(KILN_AMD_OPERAND_RUN)
#define KILN_MATRIX 1
#include <kiln/matrix/amd.h>
#elif defined(KILN_PTX_HAS_MMA)
#define KILN_MATRIX 1
#include <kiln/matrix/nvidia.h>
#else
#define KILN_MATRIX 0
#endif

#endif
