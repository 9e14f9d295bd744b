/* One call of a plan: its arguments are checked and bound to the plan's names, and the launches
 * follow from them. A call lives on the stack, allocates nothing, and reads no tensor's memory. */
#pragma once

#include "client/launch/plan/plan.h"
#include "client/launch/plan/tensor.h"

/* A call that is begun on this device takes tensors that are on any device. */
#define CALL_ANY_DEVICE ((struct kiln_dl_device){0})

/* Says where a named size of the plan got its value: from which tensor, and which of its axes. */
struct call_size {
    const struct plan_tensor *source; /* This is NULL while the size has no value. */
    const int64_t *axes;              /* The lengths of those axes, within the tensor's shape. */
    int axis_count;
};

/* An allocator makes the outputs and the workspace that a call lacks. */
struct allocator {
    kiln_allocator *allocate; /* If this is NULL, the caller must give them all. */
    void *context;
};

struct call {
    const struct plan *plan;
    struct kiln_dl_device device;
    struct kiln_error *error; /* Every function of the call reports its failure here. */
    const struct kiln_tensor *tensors[PLAN_MAX_TENSORS]; /* These run parallel to the plan's. */
    const struct kiln_arg *scalars[PLAN_MAX_SCALARS];
    const struct kiln_tensor *workspace;
    struct allocator allocator; /* call_begin() clears this, and call_prepare() uses it. */
    struct call_size sizes[PLAN_MAX_SIZES];
    struct evaluation evaluation;
    union value values[SCOPE_MAX_SLOTS];
};

/* A dispatch is one launch with its arguments packed, ready for a driver. */
struct dispatch {
    const struct plan_step *step;
    struct kiln_geometry geometry;
    _Alignas(16) unsigned char args[PLAN_MAX_ARGS * sizeof(int64_t)];
};

struct dispatches {
    size_t count;
    struct dispatch items[PLAN_MAX_STEPS];
};

/* Starts a call by matching the arguments' names with the plan's. The call borrows everything. */
bool call_begin(struct call *call, const struct plan *plan, struct kiln_dl_device device,
                const struct kiln_arg *args, size_t count, struct kiln_error *error);

/* A call goes on with one of these: the work of kiln_kernel_layouts(), or that of kiln_launch(). */
bool call_layouts(struct call *call, struct kiln_layout layouts[KILN_MAX_LAYOUTS], size_t *count);
bool call_prepare(struct call *call, struct dispatches *dispatches);

/* Works out the dense layout of a tensor. A group of axes that no input has given is one axis. */
bool call_tensor_layout(struct call *call, const struct plan_tensor *tensor,
                        struct kiln_layout *layout);

/* Fails unless a kernel on the device `want` can use the tensor's memory. */
bool call_check_device(struct kiln_dl_device want, const char *name,
                       const struct kiln_tensor *tensor, struct kiln_error *error);
