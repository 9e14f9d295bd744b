/* The ways to serve one request, best first. A ladder belongs to its request. */
#ifndef KILN_TEMPLATES_LADDER_H
#define KILN_TEMPLATES_LADDER_H

#include "templates/unit.h"

struct rung {
    struct unit *unit;
    json_t *plan; /* How to launch it, for the reply; NULL for a user's source. */
};

struct ladder {
    struct rung *rungs;
    size_t count;
    bool from_disk; /* A template folder or an options file was read, so it may differ next time. */
    json_t *passed_over; /* The reason why a pinned variant is not the first rung, or NULL. */
    json_t *notices; /* Its keys, in order, tell of options that are not followed. May be NULL. */
};

/* Takes over both references. */
void ladder_add(struct ladder *ladder, struct unit *unit, json_t *plan);

/* A notice that the ladder already has is not added again. */
__attribute__((format(printf, 2, 3))) void ladder_add_notice(struct ladder *ladder,
                                                             const char *format, ...);

void ladder_truncate(struct ladder *ladder, size_t count);
void ladder_clear(struct ladder *ladder);

#endif
