/* A module is one of the daemon's results, loaded onto a device. It never changes once it is
 * loaded, and threads may share it. A kiln_kernel owns the modules that it has served from. */
#pragma once

#include "client/launch/driver/device.h"
#include "client/launch/plan/call.h"

struct module {
    const struct device *device;
    struct kiln_result *result; /* The result is kept because HIP goes on pointing into its code. */
    void *handle;
    struct plan *plan;          /* This is NULL for a user's source. */
    struct function *functions; /* There is one for each step of the plan, or else each kernel. */
    size_t function_count;
    json_t *function_indices; /* For a source: a hash table of all names that its kernels go by. */
    struct module *replaced;  /* This module served before, and captured graphs may still use it. */
};

/* Takes over the result, even on failure, and gives NULL for NULL. The device must outlive it. */
struct module *module_load(const struct device *device, struct kiln_result *result,
                           struct kiln_error *error);

/* Frees the module and those that it replaced. Accepts NULL. */
void module_free(struct module *module);

/* Returns the module that a kernel launches now. */
struct module *kernel_module(const struct kiln_kernel *kernel);

/* Fails unless the module came from a template. */
bool module_check_has_plan(const struct module *module, struct kiln_error *error);

/* Does the work of kiln_launch_allocating(). */
bool module_launch(const struct module *module, const struct kiln_arg *args, size_t count,
                   struct allocator allocator, void *stream, struct kiln_error *error);

/* Verification runs on these arguments once the stream is idle, or with none on the samples. */
struct verify_input {
    const struct kiln_arg *args;
    size_t count;
    void *stream;
};

/* Compares a variant with its reference. It fails with `mismatch` only if the two disagree. */
bool module_verify(const struct module *variant, const struct module *reference,
                   const struct verify_input *input, struct kiln_error *error);
