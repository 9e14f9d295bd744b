/* What `kiln run` and `kiln verify` share: their command line, and the call that it describes. Each
 * function reports its own failure and ends the program. */
#pragma once

#include "client/launch/plan/plan.h"
#include "tools/kiln/run/npy.h"

struct run_options {
    const char *device;
    const char *family;  /* This is NULL if no family was named. */
    const char *variant; /* This is NULL without --variant. */
    bool exact, verify;
    struct string_map params, scalars; /* These map a name to the text of its value. */
    struct string_map inputs, outputs; /* These map a tensor's name to its file. */
};

/* A process has only one command line, so the options that this returns live as long as it does. */
struct run_options *run_options_parse(int argc, char **argv);

/* Returns the parameters as a spec's `params`. The caller releases the JSON. */
json_t *run_options_params(const struct run_options *options);

/* Opens the options' family on their device. `variant` may be NULL. */
struct kiln_kernel *run_options_open(const struct run_options *options, const json_t *params,
                                     const char *variant);

/* These are the arguments of one call. arguments_clear() frees their tensors. */
struct arguments {
    struct kiln_arg items[PLAN_MAX_TENSORS + PLAN_MAX_SCALARS];
    size_t count;
};

/* Reads the scalars and the input files. Where the kernel takes bf16, the file holds it as f32. */
struct arguments arguments_read(const struct run_options *options,
                                const struct kiln_kernel *kernel);
void arguments_clear(struct arguments *arguments);

/* Finds one of the kernel's inputs or outputs by its name, or fails with the nearest name. */
struct kiln_parameter arguments_find(const struct kiln_kernel *kernel, enum kiln_role role,
                                     const char *name);
