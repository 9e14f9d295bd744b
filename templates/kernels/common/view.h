/* A view is a tensor with arbitrary strides between its rows, as a launch step passes it. */
#ifndef KILN_TEMPLATES_VIEW_H
#define KILN_TEMPLATES_VIEW_H

#include <kiln/eager.h>

/*
 * The shape is [B, S, D], and a row's D elements are contiguous. A [B, D] tensor has a token stride
 * of 0. Strides are counted in elements.
 */
struct view {
    void *data;
    kiln_i64 batch_stride;
    kiln_i64 token_stride;
};

struct position {
    kiln_i64 batch;
    kiln_i64 token;
};

KILN_FUNCTION struct position position_of(kiln_i64 row, kiln_i64 tokens)
{
    kiln_i64 batch = row / tokens;
    struct position position = {batch, row - batch * tokens};
    return position;
}

/* Does the same with a cheaper 32-bit division. The manifest must keep the rows below 2^31. */
KILN_FUNCTION struct position position_of_small(kiln_u32 row, kiln_u32 tokens)
{
    struct position position = {row / tokens, row % tokens};
    return position;
}

KILN_FUNCTION kiln_i64 view_offset(struct view view, struct position at)
{
    return at.batch * view.batch_stride + at.token * view.token_stride;
}

KILN_FUNCTION float view_read(struct view view, kiln_i64 type, struct position at, kiln_i64 column)
{
    return kiln_read(view.data, type, view_offset(view, at) + column);
}

KILN_FUNCTION void view_write(struct view view, kiln_i64 type, struct position at, kiln_i64 column,
                              float value)
{
    kiln_write(view.data, type, view_offset(view, at) + column, value);
}

#if defined(__cplusplus)
template <typename Element> KILN_FUNCTION Element *view_row(view tensor, position at)
{
    return static_cast<Element *>(tensor.data) + view_offset(tensor, at);
}
#endif

#endif
