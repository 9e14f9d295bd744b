/* The frame of the kernels that give each row to one thread block of THREADS threads. */
#ifndef KPOOL_TOPK_BLOCK_H
#define KPOOL_TOPK_BLOCK_H

#include <kiln/device.h>

#include "row.h"

/*
 * Handles this thread block's row. If the row has more than K pools, choose(row) is called and must
 * fill `chosen`. Then the row's output is written.
 */
template <typename Choose>
KILN_FUNCTION void topk_run_block(topk_args args, const kiln_u32 *chosen, Choose choose)
{
    args.group_topk = GROUP_TOPK; /* These two keep their values, but become constants. */
    args.pool = POOL;
    const topk_row row = topk_row_of(&args, kiln_block_x());
    if (row.count > GROUP_TOPK) {
        choose(row);
        kiln_barrier();
    }
    int *indices = args.indices + kiln_block_x() * args.indices_stride;
    for (int column = kiln_thread(); column < args.columns; column += THREADS)
        indices[column] = topk_output(&args, &row, chosen, column);
}

#endif
