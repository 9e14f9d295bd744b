/* Turns a request for a kernel family into a ladder. Thread-safe; may wait for the disk. */
#pragma once

#include "templates/unit/ladder.h"

/* A request borrows all that it points to. */
struct template_request {
    const struct strings *search_path; /* These absolute folders come before built-in families. */
    const char *family;
    const json_t *params; /* This is the spec's `params`, and may be NULL. */
    const struct target *target;
    const struct arch *facts; /* What a probe found, or NULL for the target's row of the table. */
    const char *variant;      /* The ladder starts at this variant, or at the best if it is NULL. */
    bool exact;
    bool force_reference;
};

/* Adds the variants that can work on the target, best first, and the reference last. Each rung's
 * plan lists under "kernels" what its object must hold. Clear the ladder even after a failure. */
bool template_build_ladder(const struct template_request *request, struct ladder *ladder,
                           struct kiln_error *error);
