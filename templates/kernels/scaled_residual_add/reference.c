#include "family.h"

KILN_EAGER(scaled_residual_add_eager, struct family, args)
{
    KILN_FOR (i, args.rows * args.width) {
        kiln_i64 row = i / args.width;
        kiln_i64 column = i - row * args.width;
        struct position at = position_of(row, args.tokens);
        float residual = view_read(args.residual, KILN_TYPE_F32, at, column);
        float x = view_read(args.x, args.x_type, at, column);
        view_write(args.y, KILN_TYPE_F32, at, column, scaled_sum(residual, x, args.scale[column]));
    }
}
