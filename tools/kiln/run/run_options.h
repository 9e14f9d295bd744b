/* What `kiln run` and `kiln verify` share: their command line, and the call that it describes. */
#pragma once

#include "client/launch/plan/plan.h"
#include "tools/kiln/run/npy.h"

/* Start the options zeroed, and end with run_options_clear(). */
struct run_options {
    const char *device;
    const char *family;  /* This is NULL if no family was named. */
    const char *variant; /* This is NULL without --variant. */
    bool exact, verify;
    struct string_map params, scalars; /* These map a name to the text of its value. */
    struct string_map inputs, outputs; /* These map a tensor's name to its file. */
};

bool run_options_parse(struct run_options *options, int argc, char **argv,
                       struct kiln_error *error);
void run_options_clear(struct run_options *options);

/* Returns the parameters as a spec's `params`. The caller releases the JSON. */
json_t *run_options_params(const struct run_options *options);

/* Opens the options' family on their device. `variant` may be NULL. */
struct kiln_kernel *run_options_open(const struct run_options *options, const json_t *params,
                                     const char *variant, struct kiln_error *error);

/* Start a call's arguments zeroed, and end with arguments_clear(), which frees their tensors. */
struct arguments {
    struct kiln_arg items[PLAN_MAX_TENSORS + PLAN_MAX_SCALARS];
    size_t count;
};

/* Adds the scalars and the input files. Where the kernel takes bf16, the file holds it as f32. */
bool arguments_read(struct arguments *arguments, const struct run_options *options,
                    const struct kiln_kernel *kernel, struct kiln_error *error);
void arguments_clear(struct arguments *arguments);

/* Finds one of the kernel's inputs or outputs by its name, or fails with the nearest name. */
bool arguments_find(const struct kiln_kernel *kernel, enum kiln_role role, const char *name,
                    struct kiln_parameter *parameter, struct kiln_error *error);
