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
    struct modulation_types modulation_types;
    int input_type; /* The type of x, or of residual. */
    int weight_type;
    int gate_type;
    int update_type;
};

KILN_FUNCTION int x_out_type(const struct family *family)
{
    return promoted_type(promoted_type(family->gate_type, family->update_type), family->input_type);
}

KILN_FUNCTION float row_input(const struct family *family, kiln_i64 row, kiln_i64 column)
{
    const struct position at = position_of(row, family->tokens);
    if (family->x.data)
        return view_read(family->x, family->input_type, at, column);
    float sum = rounded_mul_add(promoted_type(family->gate_type, family->update_type),
                                view_read(family->gate, family->gate_type, at, column),
                                view_read(family->update, family->update_type, at, column),
                                view_read(family->residual, family->input_type, at, column));
    return kiln_round_to(x_out_type(family), sum);
}

KILN_FUNCTION void row_output(const struct family *family, kiln_i64 row, kiln_i64 column,
                              float normalized)
{
    const struct position at = position_of(row, family->tokens);
    if (family->x_out.data)
        view_write(family->x_out, x_out_type(family), at, column, row_input(family, row, column));
    float weighted = kiln_mul(normalized, kiln_read(family->weight, family->weight_type, column));
    modulation_write_mixed(family->modulation, family->modulation_types, at, column, weighted);
}

#endif
