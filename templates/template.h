/* Kernel families: from a name and parameters to a ladder. Calls block, and are thread-safe. */
#ifndef KILN_TEMPLATES_TEMPLATE_H
#define KILN_TEMPLATES_TEMPLATE_H

#include "templates/ladder.h"

/* All borrowed. */
struct template_request {
    const json_t *search_path; /* Absolute folders, searched before the built-in families. */
    const char *family;
    const json_t *params; /* May be NULL. */
    const struct target *target;
    const char *variant; /* The first rung, or NULL for the best. */
    bool exact;
    bool force_reference;
};

/* Adds the variants that can work on the target, best first, and the reference last. */
bool template_build_ladder(const struct template_request *request, struct ladder *ladder,
                           struct kiln_error *error);

/* Every family with its parameters and variants, for `kiln templates`. The caller releases it. */
json_t *template_list(const json_t *search_path, struct kiln_error *error);

#endif
