/* Kernel families: from a name and parameters to a ladder. Calls block, and are thread-safe. */
#pragma once

#include "templates/unit/ladder.h"

/* All borrowed. */
struct template_request {
    const struct strings
        *search_path; /* Absolute folders, searched before the built-in families. */
    const char *family;
    const json_t *params; /* May be NULL. */
    const struct target *target;
    const char *variant; /* The first rung, or NULL for the best. */
    bool exact;
    bool force_reference;
};

/*
 * Adds the variants that can work on the target, best first, and the reference last. Each rung's
 * plan lists under "kernels" what its object must hold. Clear the ladder even after a failure.
 */
bool template_build_ladder(const struct template_request *request, struct ladder *ladder,
                           struct kiln_error *error);

/* A family's parameters, arguments and variants. The caller releases it. */
json_t *template_describe(const struct strings *search_path, const char *name,
                          struct kiln_error *error);

/* The same for every family. One whose manifest is wrong has only a `name` and a `reason`. */
json_t *template_list(const struct strings *search_path);
