/* A call for which Kiln itself provides the device's memory. It belongs to one thread. */
#pragma once

#include "client/launch/run/module.h"

enum { STAGE_MAX_ARGS = PLAN_MAX_TENSORS + PLAN_MAX_SCALARS + 1 };

/* Start with `module` set and the rest zeroed; end with stage_clear(). */
struct stage {
    const struct module *module;
    struct call call; /* As bound when the layouts were worked out. */
    struct kiln_layout layouts[KILN_MAX_LAYOUTS];
    size_t layout_count; /* Of the outputs; a workspace follows them. */
    struct kiln_arg args[STAGE_MAX_ARGS];
    struct kiln_tensor owned[STAGE_MAX_ARGS]; /* By argument; `data` is NULL if it is borrowed. */
    size_t count;
};

/* Checks the arguments, copies those on the host to the device, and adds a workspace. */
bool stage_arguments(struct stage *stage, const struct kiln_arg *args, size_t count,
                     struct kiln_error *error);

/* Adds a tensor for one of the layouts, with `byte` in all of it. */
bool stage_add_filled(struct stage *stage, const struct kiln_layout *layout, unsigned char byte,
                      struct kiln_error *error);

/* Whether this tensor would be copied, and not used where it is. */
bool stage_copies(const struct stage *stage, const struct kiln_tensor *tensor);

/* Launches on the default stream, and waits. */
bool stage_run(const struct stage *stage, struct kiln_error *error);

/* Copies the whole span of a tensor that the stage owns. */
bool stage_download(const struct stage *stage, const char *name, void *host,
                    struct kiln_error *error);

void stage_clear(struct stage *stage);
