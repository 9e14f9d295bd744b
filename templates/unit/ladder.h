/* A ladder lists the ways to serve one request, best first. Each rung is a template's variant, a
 * source or a fallback. A ladder belongs to its request. */
#pragma once

#include "templates/unit/unit.h"

struct rung {
    struct unit *unit;
    json_t *plan; /* The launch plan, which goes to the client unread. NULL for a user's source. */
    struct strings kernels; /* The kernels that this plan needs of its object. */
};

struct ladder {
    struct rung *rungs;
    size_t count;
    struct kiln_error passed_over; /* Why a pinned variant is not the first rung, if it is not. */
    struct string_map notices;     /* Its keys tell the user of options that are not followed. */

    /* For a family, these are the spec's own `params`, which may be NULL, and its `exact`. */
    json_t *given_params;
    struct strings default_params; /* These parameters have the values of their defaults. */
    bool is_exact;
};

/* The client's settings that bear on reading a spec. All of them are borrowed. */
struct spec_scope {
    const char *folder; /* Where relative paths start, or NULL if they are refused. */
    struct strings template_path;
    struct strings force_reference;            /* Names of families, or "all". */
    const struct kiln_error *refusal_of_paths; /* Why no file may be read, or NULL. */
    const struct spec_form *const *forms;      /* A list that ends with NULL; may be NULL. */
    const struct probe *probe; /* What is known of an unlisted target; may be NULL. */
};

/* A kind of spec that a back end reads for itself. A spec chooses it by setting `field` to true, or
 * to an object with the form's own fields. */
struct spec_form {
    const char *field;
    bool (*build_ladder)(const json_t *spec, const struct target *target,
                         const struct spec_scope *scope, struct ladder *ladder,
                         struct kiln_error *error);
    /* Its specs are steps of another tool's build, which no manifest could repeat. */
    bool is_build_step;
};

/* Fails with the scope's `refusal_of_paths`, if it has one. */
bool spec_scope_allows_paths(const struct spec_scope *scope, struct kiln_error *error);

/* Takes over the reference to the unit, and returns the new rung. */
struct rung *ladder_add(struct ladder *ladder, struct unit *unit);

/* A notice that the ladder already has is not added again. */
__attribute__((format(printf, 2, 3))) void ladder_add_notice(struct ladder *ladder,
                                                             const char *format, ...);

void ladder_truncate(struct ladder *ladder, size_t count);
void ladder_clear(struct ladder *ladder);
