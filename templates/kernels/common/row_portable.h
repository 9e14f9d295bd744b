/*
 * A norm for rows of any width and alignment, which needs only LDS and barriers. It uses a thread
 * block for each row, and a thread for each lane. Include it after family.h.
 */
#ifndef KILN_TEMPLATES_ROW_PORTABLE_H
#define KILN_TEMPLATES_ROW_PORTABLE_H

#include <kiln/device.h>

#include "row_lane.h"

KILN_FUNCTION float row_block_sum(const family &family, kiln_i64 row, row_term term, float mean)
{
    KILN_SHARED float partials[ROW_MAX_LANES];
    const int lane = kiln_thread();
    partials[lane] = row_lane_sum(&family, row, lane, term, mean);
    kiln_barrier();
    for (int distance = 1; distance < family.shape.lanes; distance *= 2) {
        if ((lane & (2 * distance - 1)) == 0)
            partials[lane] = kiln_add(partials[lane], partials[lane + distance]);
        kiln_barrier();
    }
    const float sum = partials[0];
    kiln_barrier();
    return sum;
}

KILN_FUNCTION void row_run_portable(const family &family)
{
    const row_shape shape = family.shape;
    const kiln_i64 row = kiln_block_x();
    row_stats stats = {};
    if (ROW_CENTRED)
        stats.mean = row_mean(row_block_sum(family, row, ROW_VALUES, 0.0F), shape.width);
    const float squares = row_block_sum(family, row, ROW_SQUARES, stats.mean);
    stats.rstd = row_rstd(squares, shape.width, shape.eps);
    for (kiln_i64 column = kiln_thread(); column < shape.width; column += shape.lanes)
        row_output(&family, row, column, row_normalize(row_input(&family, row, column), stats));
}

#endif
