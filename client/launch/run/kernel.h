/* The handle behind kiln_launch.h, for the files that implement it. */
#pragma once

#include "client/launch/run/module.h"

#include <stdatomic.h>

struct kiln_kernel {
    struct kiln_client *client;
    struct device device;
    json_t *spec;
    char *folder; /* Where the spec's relative paths start; NULL if it could not be had. */
    unsigned flags;
    _Atomic(struct module *) serving; /* Swapped while other threads launch. */
};

static inline struct module *kernel_module(const struct kiln_kernel *kernel)
{
    return atomic_load_explicit(&kernel->serving, memory_order_acquire);
}
