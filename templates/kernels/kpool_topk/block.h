/* For the kernels that give a row to a block of THREADS threads. */
#ifndef KPOOL_TOPK_BLOCK_H
#define KPOOL_TOPK_BLOCK_H

#include <kiln/device.h>

#include "row.h"

/* Calls choose(row) if the block's row has more than K pools, and writes the row's output from
 * `chosen`, which the block has filled by then. */
template <typename Choose>
KILN_FUNCTION void topk_run_block(topk_args args, const kiln_u32 *chosen, Choose choose)
{
    args.group_topk = GROUP_TOPK; /* The same values, now as constants. */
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
