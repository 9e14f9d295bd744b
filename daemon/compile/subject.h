/*
 * A unit with the first step of its key. It is made on one thread, then shared and never changed.
 */
#ifndef KILN_DAEMON_SUBJECT_H
#define KILN_DAEMON_SUBJECT_H

#include "cache/keys/digest.h"
#include "templates/unit.h"

struct subject {
    atomic_int references;
    struct unit *unit;
    json_t *inputs; /* What the request says, but for its target and where its folders are. */
    struct digest request;
    json_t *roots;   /* The user's folders: "src", "I0", "I1"... See cache/keys/facts.h. */
    bool tells_time; /* What the request brings holds __TIME__ or the like. */
};

/* Reads the main file, so it blocks. The caller holds the one reference. */
struct subject *subject_new(struct unit *unit, struct kiln_error *error);
struct subject *subject_ref(struct subject *subject);
void subject_unref(struct subject *subject); /* Accepts NULL. */

/* Stands for all that Kiln itself adds to a compile: its shims and its recipe. */
json_t *subject_kiln_inputs(void);

#endif
