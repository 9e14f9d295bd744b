/* A spec, checked and turned into a ladder. docs/specs.md has its fields. Calls block. */
#pragma once

#include "templates/unit/ladder.h"

#include <stdint.h>

struct spec {
    struct target target;
    struct ladder ladder;
    struct strings kernels; /* Names that every rung must hold. */
    int64_t timeout_ms;     /* For each compile. */
    int64_t wait_ms;        /* Before the last rung serves instead; -1 for as long as it takes. */
    const struct spec_form *form; /* NULL for a template or an ordinary source. */
    bool background;              /* It yields to other requests. */
    bool cached_only; /* It only asks what would be served: nothing is compiled, or counted. */
};

/* The name of every field, then NULL. */
extern const char *const spec_fields[];

/* Call spec_clear() whether this works or not. */
bool spec_read(struct spec *spec, const json_t *json, const struct spec_scope *scope,
               struct kiln_error *error);
void spec_clear(struct spec *spec);
