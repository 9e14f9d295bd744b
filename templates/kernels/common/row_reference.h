/* The passes of a norm's eager reference. Include it after family.h. */
#ifndef KILN_TEMPLATES_ROW_REFERENCE_H
#define KILN_TEMPLATES_ROW_REFERENCE_H

#include "row_lane.h"

/* The passes, in the order of the manifest's steps. An RMS norm leaves out the first two. */
enum row_pass_name { ROW_SUM, ROW_MEAN, ROW_SUM_SQUARES, ROW_RSTD, ROW_APPLY };

struct row_pass {
    struct family family;
    float *workspace; /* Holds each row's mean, its rstd, and a partial sum for each lane. */
    kiln_i64 name;
};

enum { ROW_SLOT_MEAN, ROW_SLOT_RSTD, ROW_SLOT_PARTIALS };
enum { ROW_FAN_IN = 16 };

KILN_FUNCTION float *row_slots(const struct row_pass *pass, kiln_i64 row)
{
    return pass->workspace + row * (ROW_SLOT_PARTIALS + pass->family.shape.lanes);
}

/* Sums at most ROW_FAN_IN values pairwise, with all of their loads in flight together. */
KILN_FUNCTION float row_add_pairs(const float *values, kiln_i64 count)
{
    float sums[ROW_FAN_IN];
    for (int i = 0; i < ROW_FAN_IN; i++)
        sums[i] = i < count ? values[i] : 0.0F;
    for (int left = ROW_FAN_IN / 2; left > 0; left /= 2)
        for (int i = 0; i < ROW_FAN_IN / 2; i++)
            sums[i] = kiln_add(sums[i + i], sums[i + i + 1]);
    return sums[0];
}

KILN_FUNCTION float row_fold(const struct row_pass *pass, kiln_i64 row)
{
    float *partials = row_slots(pass, row) + ROW_SLOT_PARTIALS;
    kiln_i64 count = pass->family.shape.lanes;
    for (; count > ROW_FAN_IN; count /= ROW_FAN_IN)
        for (kiln_i64 i = 0; i < count / ROW_FAN_IN; i++)
            partials[i] = row_add_pairs(partials + i * ROW_FAN_IN, ROW_FAN_IN);
    return row_add_pairs(partials, count);
}

KILN_FUNCTION void row_sum_pass(const struct row_pass *pass, enum row_term term)
{
    const struct row_shape shape = pass->family.shape;
    KILN_FOR (i, shape.rows * shape.lanes) {
        kiln_i64 row = i / shape.lanes;
        kiln_i64 lane = i - row * shape.lanes;
        float *slots = row_slots(pass, row);
        float mean = ROW_CENTRED && term == ROW_SQUARES ? slots[ROW_SLOT_MEAN] : 0.0F;
        slots[ROW_SLOT_PARTIALS + lane] = row_lane_sum(&pass->family, row, lane, term, mean);
    }
}

KILN_FUNCTION void row_fold_pass(const struct row_pass *pass, enum row_term term)
{
    const struct row_shape shape = pass->family.shape;
    KILN_FOR (row, shape.rows) {
        float sum = row_fold(pass, row);
        if (term == ROW_VALUES)
            row_slots(pass, row)[ROW_SLOT_MEAN] = row_mean(sum, shape.width);
        else
            row_slots(pass, row)[ROW_SLOT_RSTD] = row_rstd(sum, shape.width, shape.eps);
    }
}

KILN_FUNCTION void row_apply_pass(const struct row_pass *pass)
{
    const struct row_shape shape = pass->family.shape;
    KILN_FOR (i, shape.rows * shape.width) {
        kiln_i64 row = i / shape.width;
        kiln_i64 column = i - row * shape.width;
        const float *slots = row_slots(pass, row);
        struct row_stats stats = {ROW_CENTRED ? slots[ROW_SLOT_MEAN] : 0.0F, slots[ROW_SLOT_RSTD]};
        float x = row_input(&pass->family, row, column);
        row_output(&pass->family, row, column, row_normalize(x, stats));
    }
}

KILN_FUNCTION void row_run_pass(const struct row_pass *pass)
{
    enum row_term term = pass->name <= ROW_MEAN ? ROW_VALUES : ROW_SQUARES;
    if (pass->name == ROW_SUM || pass->name == ROW_SUM_SQUARES)
        row_sum_pass(pass, term);
    else if (pass->name == ROW_MEAN || pass->name == ROW_RSTD)
        row_fold_pass(pass, term);
    else
        row_apply_pass(pass);
}

#endif
