/* RMSNorm with an optional weight. The result is rounded once, after the weight. */
#ifndef KILN_RMS_NORM_H
#define KILN_RMS_NORM_H

#include "../common/row.h"

#define ROW_CENTRED 0

struct family {
    struct row_shape shape;
    const void *x;
    kiln_i64 x_stride;
    void *y;
    kiln_i64 y_stride;
    const void *weight; /* May be null. */
    int x_type;
    int weight_type;
};

KILN_FUNCTION float row_input(const struct family *family, kiln_i64 row, kiln_i64 column)
{
    return kiln_read(family->x, family->x_type, row * family->x_stride + column);
}

KILN_FUNCTION void row_output(const struct family *family, kiln_i64 row, kiln_i64 column,
                              float normalized)
{
    float weight = family->weight ? kiln_read(family->weight, family->weight_type, column) : 1.0F;
    kiln_write(family->y, family->shape.type, row * family->y_stride + column,
               kiln_mul(normalized, weight));
}

#endif
