/* The inputs for one of a plan's samples, made on the host. They are the same on every run. */
#pragma once

#include "client/launch/plan/plan.h"

struct sample {
    struct kiln_arg args[PLAN_MAX_TENSORS + PLAN_MAX_SCALARS];
    size_t count;
    struct kiln_tensor tensors[PLAN_MAX_TENSORS];
    struct kiln_layout layouts[PLAN_MAX_TENSORS];
};

/* Fills a zeroed sample. Clear it even after a failure. */
bool sample_make(struct sample *sample, const struct plan *plan, const struct plan_sample *recipe,
                 struct kiln_error *error);
void sample_clear(struct sample *sample);
