/* One result, loaded onto a device. It never changes once it is loaded, and may be shared. */
#pragma once

#include "client/launch/driver/device.h"

struct module {
    const struct device *device;
    struct kiln_result *result; /* HIP keeps pointing into its code. */
    void *handle;
    struct plan *plan;          /* NULL for a user's source. */
    struct function *functions; /* One for each step of the plan, or else for each kernel. */
    size_t function_count;
    struct module *replaced; /* The one that served before, which graphs may still use. */
};

/* Takes over the result, even on failure. The device must outlive the module. */
struct module *module_load(const struct device *device, struct kiln_result *result,
                           struct kiln_error *error);

/* Also frees those that it replaced. Accepts NULL. */
void module_free(struct module *module);

/* As kiln_launch() and kiln_kernel_layouts(). The second leaves the bound call in `call`. */
bool module_launch(const struct module *module, const struct kiln_arg *args, size_t count,
                   void *stream, struct kiln_error *error);
bool module_layouts(const struct module *module, const struct kiln_arg *args, size_t count,
                    struct call *call, struct kiln_layout layouts[KILN_MAX_LAYOUTS],
                    size_t *layout_count, struct kiln_error *error);

/* Fails unless the module came from a template. */
bool module_check_has_plan(const struct module *module, struct kiln_error *error);
