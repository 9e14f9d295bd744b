/* Computes y = residual + x * scale in f32. The product and the sum are rounded separately. */
#ifndef KILN_SCALED_RESIDUAL_ADD_H
#define KILN_SCALED_RESIDUAL_ADD_H

#include "../common/view.h"

struct family {
    kiln_i64 rows;
    kiln_i64 tokens;
    kiln_i64 width;
    kiln_i64 x_type;
    struct view residual;
    struct view x;
    const float *scale;
    struct view y;
};

KILN_FUNCTION float scaled_sum(float residual, float x, float scale)
{
    return kiln_add(residual, kiln_mul(x, scale));
}

#endif
