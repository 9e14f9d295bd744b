/* The command line of `kiln run` and `kiln verify`, and the call that it describes. */
#pragma once

#include "client/launch/plan/plan.h"
#include "tools/kiln/run/npy.h"

/* Start it zeroed, and end with operands_clear(). */
struct operands {
    const char *device;
    const char *family; /* NULL if none was named. */
    const char *variant;
    bool exact;
    bool verify;
    json_t *params; /* These four go from a name to its text. */
    json_t *scalars;
    json_t *inputs;
    json_t *outputs;
};

/* A call's arguments, and the arrays behind them. Start it zeroed. */
struct arguments {
    struct kiln_arg items[PLAN_MAX_TENSORS + PLAN_MAX_SCALARS];
    struct array *arrays[PLAN_MAX_TENSORS + PLAN_MAX_SCALARS]; /* By argument; NULL for a scalar. */
    size_t count;
};

bool operands_parse(struct operands *operands, int argc, char **argv, struct kiln_error *error);
void operands_clear(struct operands *operands);

/* Opens a family on the device. `variant` may be NULL. */
struct kiln_kernel *operands_open(const struct operands *operands, const char *family,
                                  const json_t *params, const char *variant,
                                  struct kiln_error *error);

/* Adds the scalars and the input files. Where the kernel takes bf16, a file holds it as f32. */
bool arguments_read(struct arguments *arguments, const struct operands *operands,
                    const struct kiln_kernel *kernel, struct kiln_error *error);

/* Takes over the array. */
void arguments_add_array(struct arguments *arguments, const char *name, struct array *array);
void arguments_clear(struct arguments *arguments);

/* Finds a name among what the kernel takes in this role, or fails with the nearest. */
bool arguments_find(const struct kiln_kernel *kernel, enum kiln_role role, const char *name,
                    struct kiln_parameter *parameter, struct kiln_error *error);

/* Writes an output as the inputs are read. */
bool arguments_write(const char *path, const struct array *array, struct kiln_error *error);
