/* A key has two steps. The first is made here, from all that a request says about a unit. It leads
 * to entries, and the second step checks the files that each entry's compile read: see
 * cache/tiers.c. A request key is made on one thread, then shared and never changed. */
#pragma once

#include "daemon/backend/backend.h"

/* Every back end, and then NULL. */
extern const struct backend *const backends[];

/* The forms of spec that back ends read for themselves, and then NULL. */
extern const struct spec_form *const backend_forms[];

/* Returns the back end for a form of spec, or if that is NULL, for a vendor's GPUs; else NULL. */
const struct backend *backend_find(enum vendor vendor, const struct spec_form *form);

struct request_key {
    atomic_int references;
    struct unit *unit;
    const struct backend *backend;
    json_t *inputs; /* What the request says, except for its target and where its folders are. */
    struct digest digest;    /* Of `inputs`. */
    struct string_map roots; /* The user's folders: "src", "I0", "I1" and so on. */
    bool mentions_clock;     /* What the request brings holds __TIME__ or the like. */
};

/* Reads the main file, so it may wait for the disk. The caller holds the one reference. */
struct request_key *request_key_new(struct unit *unit, struct kiln_error *error);
struct request_key *request_key_ref(struct request_key *key);
void request_key_unref(struct request_key *key); /* Accepts NULL. */
