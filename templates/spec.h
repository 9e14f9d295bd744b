/* A spec, checked and turned into a ladder. docs/specs.md has its fields. Calls block. */
#ifndef KILN_TEMPLATES_SPEC_H
#define KILN_TEMPLATES_SPEC_H

#include "templates/ladder.h"

#include <stdint.h>

/* What a spec is read against. All of it is borrowed, and any of it may be NULL. */
struct spec_scope {
    const char *folder; /* Where relative paths start. */
    const json_t *template_path;
    const json_t *force_reference;             /* Families, or "all". */
    const struct kiln_error *refusal_of_paths; /* Why no source or options file may be read. */
};

struct spec {
    struct target target;
    struct ladder ladder;
    json_t *kernels;    /* Names that every rung must hold; may be NULL. */
    int64_t timeout_ms; /* For each compile. */
    int64_t wait_ms;    /* Before the last rung serves instead; -1 for as long as it takes. */
    bool verbatim;      /* See verbatim.h. */
    bool background;    /* It yields to other requests. */
    bool cached_only;   /* It only asks what would be served: nothing is compiled, or counted. */
};

/* Fails with the scope's `refusal_of_paths`, if it has one. */
bool spec_scope_allows_paths(const struct spec_scope *scope, struct kiln_error *error);

/* The name of every field, then NULL. */
extern const char *const spec_fields[];

/* Call spec_clear() whether this works or not. */
bool spec_read(struct spec *spec, const json_t *json, const struct spec_scope *scope,
               struct kiln_error *error);
void spec_clear(struct spec *spec);

#endif
