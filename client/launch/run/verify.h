/* Comparing a variant with its family's reference, on their device. */
#pragma once

#include "client/launch/run/module.h"

/* The caller's arguments and the stream that made them. With none, the plan's samples are used. */
struct verify_input {
    const struct kiln_arg *args;
    size_t count;
    void *stream;
};

/* Fails with `mismatch` if, and only if, the two ran and disagreed. */
bool verify_module(const struct module *variant, const struct module *reference,
                   const struct verify_input *input, struct kiln_error *error);
