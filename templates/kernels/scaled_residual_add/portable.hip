/* Handles any width and alignment, with a thread block for each row and one element at a time. */
#include <kiln/device.h>

#include "family.h"

typedef KILN_TYPE(DTYPE) element;

KILN_KERNEL(THREADS) void scaled_residual_add_narrow(family args)
{
    const position at = position_of(kiln_block_x(), args.tokens);
    const float *residual = view_row<float>(args.residual, at);
    const element *x = view_row<element>(args.x, at);
    float *y = view_row<float>(args.y, at);
    for (kiln_i64 column = kiln_thread(); column < args.width; column += THREADS)
        y[column] = scaled_sum(residual[column], kiln_to_float(x[column]), args.scale[column]);
}
