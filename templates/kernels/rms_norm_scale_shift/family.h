/*
 * RMSNorm with a weight, followed by the scale and shift of ../common/modulation.h. The gated form
 * first computes its input as residual + gate * update.
 */
#ifndef KILN_RMS_NORM_SCALE_SHIFT_H
#define KILN_RMS_NORM_SCALE_SHIFT_H

#include "../common/modulation.h"
#include "../common/row.h"

#define ROW_CENTRED 0

/* In the gated form x is null. Otherwise residual, gate, update and x_out are. */
struct family {
    struct row_shape shape;
    kiln_i64 tokens;
    struct view x;
    struct view residual;
    struct view gate;
    struct view update;
    struct view x_out;
    const void *weight;
    struct modulation modulation;
};

KILN_FUNCTION float row_input(const struct family *family, kiln_i64 row, kiln_i64 column)
{
    const kiln_i64 type = family->shape.type;
    const struct position at = position_of(row, family->tokens);
    if (family->x.data)
        return view_read(family->x, type, at, column);
    float gated = kiln_mul(view_read(family->gate, type, at, column),
                           view_read(family->update, type, at, column));
    float residual = view_read(family->residual, type, at, column);
    return kiln_round_to(type, kiln_add(residual, kiln_round_to(type, gated)));
}

KILN_FUNCTION void row_output(const struct family *family, kiln_i64 row, kiln_i64 column,
                              float normalized)
{
    const kiln_i64 type = family->shape.type;
    const struct position at = position_of(row, family->tokens);
    if (family->x_out.data)
        view_write(family->x_out, type, at, column, row_input(family, row, column));
    float weighted = kiln_mul(normalized, kiln_read(family->weight, type, column));
    modulation_write(family->modulation, type, at, column, weighted);
}

#endif
