/* LayerNorm with no weights, followed by the scale and shift of ../common/modulation.h. */
#ifndef KILN_LAYER_NORM_MODULATE_H
#define KILN_LAYER_NORM_MODULATE_H

#include "../common/modulation.h"
#include "../common/row.h"

#define ROW_CENTRED 1

struct family {
    struct row_shape shape;
    kiln_i64 tokens;
    struct view x;
    struct modulation modulation;
    struct modulation_types modulation_types;
    kiln_i64 x_type;
};

KILN_FUNCTION float row_input(const struct family *family, kiln_i64 row, kiln_i64 column)
{
    return view_read(family->x, family->x_type, position_of(row, family->tokens), column);
}

KILN_FUNCTION void row_output(const struct family *family, kiln_i64 row, kiln_i64 column,
                              float normalized)
{
    struct position at = position_of(row, family->tokens);
    modulation_write_mixed(family->modulation, family->modulation_types, at, column, normalized);
}

#endif
