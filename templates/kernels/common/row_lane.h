/* Computes one lane's part of a row's sum, element by element. Include it after family.h. */
#ifndef KILN_TEMPLATES_ROW_LANE_H
#define KILN_TEMPLATES_ROW_LANE_H

#include "row.h"

enum row_term { ROW_VALUES, ROW_SQUARES };

/* Returns the sum of the lane's values, or of their squared distances from `mean`. */
KILN_FUNCTION float row_lane_sum(const struct family *family, kiln_i64 row, kiln_i64 lane,
                                 enum row_term term, float mean)
{
    const struct row_shape shape = family->shape;
    const kiln_i64 run = ROW_RUN_BYTES / (shape.type == KILN_TYPE_F32 ? 4 : 2);
    /* The total is a double: a lane may have millions of terms, too many to add up in a float. */
    double total = 0.0;
    for (kiln_i64 start = lane * run; start < shape.width;) {
        float sum = 0.0F;
        for (int held = 0; held < ROW_MAX_HELD && start < shape.width; held++) {
            for (kiln_i64 column = start; column < start + run && column < shape.width; column++) {
                float x = row_input(family, row, column);
                sum = term == ROW_VALUES ? kiln_add(sum, x) : row_add_square(sum, x, mean);
            }
            start += shape.lanes * run;
        }
        total += (double)sum;
    }
    return (float)total;
}

#endif
