/* LayerNorm with no weights, over each head of q and of k. Even rows are q's, and odd rows k's. */
#ifndef KILN_QK_LAYER_NORM_H
#define KILN_QK_LAYER_NORM_H

#include "../common/row.h"
#include "../common/view.h"

#define ROW_CENTRED 1

/* A tensor of shape [B, S, H, D]. `first` is the view of head 0. */
struct heads {
    struct view first;
    kiln_i64 head_stride;
};

struct family {
    struct row_shape shape;
    kiln_i64 tokens;
    kiln_i64 head_count;
    struct heads q;
    struct heads k;
    struct heads q_out;
    struct heads k_out;
    kiln_i64 input_type;
};

KILN_FUNCTION struct position head_position(const struct family *family, kiln_i64 row)
{
    return position_of(row / 2 / family->head_count, family->tokens);
}

KILN_FUNCTION kiln_i64 head_start(const struct family *family, struct heads tensor, kiln_i64 row)
{
    return row / 2 % family->head_count * tensor.head_stride;
}

KILN_FUNCTION float row_input(const struct family *family, kiln_i64 row, kiln_i64 column)
{
    const struct heads x = row % 2 ? family->k : family->q;
    return view_read(x.first, family->input_type, head_position(family, row),
                     head_start(family, x, row) + column);
}

KILN_FUNCTION void row_output(const struct family *family, kiln_i64 row, kiln_i64 column,
                              float normalized)
{
    const struct heads y = row % 2 ? family->k_out : family->q_out;
    view_write(y.first, family->shape.type, head_position(family, row),
               head_start(family, y, row) + column, normalized);
}

#endif
