/* Computes y = residual + x * scale. The product and the sum are rounded separately. */
#ifndef KILN_SCALED_RESIDUAL_ADD_H
#define KILN_SCALED_RESIDUAL_ADD_H

#include "../common/promotion.h"
#include "../common/view.h"

struct family {
    kiln_i64 rows;
    kiln_i64 tokens;
    kiln_i64 width;
    kiln_i64 x_type;
    struct view residual;
    struct view x;
    const void *scale;
    struct view y;
    int residual_type;
    int scale_type;
};

#endif
