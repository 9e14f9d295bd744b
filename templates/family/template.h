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

/* Lends the text of a built-in family's manifest. Returns NULL for any other unit. */
const char *template_manifest_of(const struct unit *unit);

/* Makes the same request as for `ladder` of another release's manifest, so that `rebuilt` starts at
 * that release's form of the rung. Fails if it had none. Clear `rebuilt` even after a failure. */
bool template_rebuild_rung(const struct ladder *ladder, const struct rung *rung,
                           const char *manifest, struct ladder *rebuilt);
