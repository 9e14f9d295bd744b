/*
 * A plan says how to call one variant of a family. As JSON it is the manifest cut down to that
 * variant, with the values of the parameters and of the target's facts:
 *
 *     {"template": NAME, "params": {...}, "target": {...}, "variant": {...}, "tensors": {...}, ...}
 *
 * The daemon checks manifests by reading plans, so both sides agree on what one means. A plan never
 * changes once it is read, and threads may share it.
 */
#pragma once

#include "client/kiln_launch.h"
#include "client/launch/plan/rule.h"

enum {
    PLAN_MAX_PARAMS = 32,
    PLAN_MAX_TENSORS = KILN_MAX_LAYOUTS - 1,
    PLAN_MAX_SCALARS = 16,
    PLAN_MAX_SIZES = 32,
    PLAN_MAX_BINDINGS = 48,
    PLAN_MAX_STEPS = 32,
    PLAN_MAX_ARGS = 64,
    PLAN_MAX_SAMPLES = 32,
};

/* A name that takes its value from a shape. */
struct plan_size {
    const char *name;
    int slot;
    bool is_group; /* It was written "...NAME". */
};

struct plan_axis {
    const struct plan_size *size; /* Or else NULL, and `expr` gives the size. */
    const struct expr *expr;
};

/* Where a tensor's members are, counted from its own slot, which holds its address. */
enum tensor_member {
    TENSOR_ADDRESS,
    TENSOR_GIVEN,
    TENSOR_DTYPE,
    TENSOR_NUMEL,
    TENSOR_CONTIGUOUS,
    TENSOR_ALIGN,
    TENSOR_STRIDES,
};

struct plan_tensor {
    const char *name;
    int slot;
    const struct expr *dtype;
    const struct expr *when;     /* May be NULL. */
    const struct expr *range[2]; /* May be NULL. */
    const json_t *shape;
    struct plan_axis axes[KILN_MAX_AXES];
    int rank;
    bool has_group;
    bool output;
    bool optional;
    bool contiguous;
    bool unordered;
};

/* A scalar, a `let` or a define. A scalar's expression is its default, and may be NULL. */
struct plan_binding {
    const char *name;
    int slot;
    const struct expr *expr;
};

struct plan_bindings {
    struct plan_binding items[PLAN_MAX_BINDINGS];
    size_t count;
};

struct plan_arg {
    const struct expr *expr;
    enum value_type type; /* A pointer, an i64, an i32, or a real, which is passed as an f32. */
    size_t offset;
    size_t size;
};

struct plan_step {
    const char *kernel;
    const struct expr *when; /* This and the next three may be NULL. */
    const struct expr *grid[3];
    const struct expr *block[3];
    const struct expr *lds_bytes;
    struct plan_arg *args;
    size_t arg_count;
    size_t args_bytes; /* To the end of the last. */
};

struct plan_sample {
    const struct expr *sizes[PLAN_MAX_SIZES];     /* By the plan's sizes; NULL is 0. */
    const struct expr *scalars[PLAN_MAX_SCALARS]; /* By the plan's scalars; NULL is the default. */
    bool omitted[PLAN_MAX_TENSORS];
};

struct plan {
    json_t *json;
    struct scope scope;
    union value constants[SCOPE_MAX_SLOTS]; /* Parameters come first, then the target's facts. */
    int compute_units_slot;

    struct plan_tensor tensors[PLAN_MAX_TENSORS]; /* The inputs, then the outputs. */
    size_t input_count;
    size_t tensor_count;
    struct plan_size sizes[PLAN_MAX_SIZES];
    size_t size_count;
    struct plan_bindings scalars;
    int first_let_slot;
    struct plan_bindings lets; /* The family's, then the variant's. */
    struct rules checks;

    const char *variant;
    const struct expr *when; /* This and the next may be NULL. */
    const struct expr *exact;
    struct plan_bindings defines;
    const struct expr *workspace_size; /* NULL if there is no workspace. */
    struct plan_tensor workspace;
    struct plan_step steps[PLAN_MAX_STEPS];
    size_t step_count;

    const struct expr *absolute_tolerance; /* Both may be NULL. */
    const struct expr *relative_tolerance;
    struct plan_sample *samples[PLAN_MAX_SAMPLES];
    size_t sample_count;
};

/* Keeps a reference to the JSON. The defines have no values until plan_define(). */
struct plan *plan_read(json_t *json, struct kiln_error *error);
void plan_free(struct plan *plan); /* Accepts NULL. */

/* Computes the defines in `values`, from the parameters and facts that it holds. */
bool plan_define(const struct plan *plan, union value *values, struct kiln_error *error);

/* Computes each binding in turn, into its slot. */
bool plan_eval_bindings(const struct plan_bindings *bindings, union value *values,
                        struct kiln_error *error);

/* The index of the one with this name, or -1. */
int plan_find_tensor(const struct plan *plan, const char *name);
int plan_find_scalar(const struct plan *plan, const char *name);

/* The parts of plan_read(), for its own files. */
bool plan_read_signature(struct plan *plan, struct kiln_error *error);
bool plan_read_workspace(struct plan *plan, const json_t *workspace, struct kiln_error *error);
bool plan_read_steps(struct plan *plan, const json_t *variant, struct kiln_error *error);
bool plan_read_tolerance(struct plan *plan, const json_t *parent, struct kiln_error *error);
bool plan_read_samples(struct plan *plan, struct kiln_error *error);
