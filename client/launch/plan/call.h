/*
 * One call of a plan: its arguments checked and bound to names, and the launches that follow from
 * them. A call lives on its caller's stack, allocates nothing, and reads no tensor's memory.
 */
#pragma once

#include "client/launch/expr/dtype.h"
#include "client/launch/plan/plan.h"

enum {
    CALL_MAX_ALIGN = 256,
    CALL_WORKSPACE_ALIGN = 16,
};

/* What a call needs to know of its device. */
struct call_site {
    struct kiln_dl_device device; /* A type of 0 takes tensors on any device. */
    int compute_units;
};

/* The axes that gave a named size its value. */
struct call_size {
    const struct plan_tensor *source; /* NULL while it has none. */
    const int64_t *axes;
    int axis_count;
};

struct call {
    const struct plan *plan;
    struct call_site site;
    const struct kiln_tensor *tensors[PLAN_MAX_TENSORS];
    const struct kiln_arg *scalars[PLAN_MAX_SCALARS];
    const struct kiln_tensor *workspace;
    struct call_size sizes[PLAN_MAX_SIZES];
    union value values[SCOPE_MAX_SLOTS];
};

/* One launch, ready for a driver. */
struct dispatch {
    const struct plan_step *step;
    struct kiln_geometry geometry;
    _Alignas(16) unsigned char args[PLAN_MAX_ARGS * sizeof(int64_t)];
};

struct dispatches {
    size_t count;
    struct dispatch items[PLAN_MAX_STEPS];
};

/* Starts a call by matching the arguments' names. Borrows everything. */
bool call_begin(struct call *call, const struct plan *plan, struct call_site site,
                const struct kiln_arg *args, size_t count, struct kiln_error *error);

/* A begun call goes on with one of these two. This one does what kiln_kernel_layouts() says. */
bool call_layouts(struct call *call, struct kiln_layout layouts[KILN_MAX_LAYOUTS], size_t *count,
                  struct kiln_error *error);
bool call_prepare(struct call *call, struct dispatches *dispatches, struct kiln_error *error);

/* The type that the plan gives a tensor, or NULL in *dtype if these parameters leave it out. */
bool call_tensor_dtype(const struct plan_tensor *tensor, const union value *values,
                       const struct dtype **dtype, struct kiln_error *error);

/* The dense layout of a tensor whose sizes are all known. A group with no source is one axis. */
bool call_tensor_layout(const struct call *call, const struct plan_tensor *tensor,
                        const struct dtype *dtype, struct kiln_layout *layout,
                        struct kiln_error *error);

/* Fails unless a kernel on the site's device can use the tensor's memory. */
bool call_check_device(const struct call_site *site, const char *name,
                       const struct kiln_tensor *tensor, struct kiln_error *error);

/* The parts of a call, for its own files. `given` may be NULL. */
bool call_bind_tensor(struct call *call, const struct plan_tensor *tensor,
                      const struct kiln_tensor *given, struct kiln_error *error);
bool call_bind_workspace(struct call *call, struct kiln_error *error);
bool call_workspace_layout(const struct call *call, struct kiln_layout *layout,
                           struct kiln_error *error);
bool call_dispatch_steps(const struct call *call, struct dispatches *dispatches,
                         struct kiln_error *error);
