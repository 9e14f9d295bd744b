/* The files that a compile has read or looked for, as facts: see cache/keys/facts.h. They become
 * the second step of its entry's key. Calls may wait for the disk. */
#pragma once

#include "daemon/toolchain/toolchain.h"

/* The first two members are borrowed. The rest start as zeros. */
struct dependencies {
    const struct string_map *user_roots;
    struct toolchain *toolchain;
    struct string_map files;      /* Facts about the user's files. */
    struct string_map system;     /* Facts about the toolchain's and the system's headers. */
    struct string_map identities; /* The links_identity() of what the compiler found at a place. */

    /* Something that the facts do not hold has decided the outcome, so it must not be stored. */
    bool are_incomplete;
    bool mention_clock; /* A text of the user's holds __TIME__ or the like, if only in a comment. */
    bool sought_source; /* The source looked for what may be itself: see VIEW_SOUGHT_SOURCE. */
    bool read_clock;    /* The compiler asked for the time. */
    bool wrote_elsewhere; /* It tried to write outside its worker's folder. */
};

/* Forgets all but the first two members. */
void dependencies_clear(struct dependencies *dependencies);

/* Adds the trace that the last request left in a worker's folder. */
void dependencies_read_trace(struct dependencies *dependencies, const char *workdir);

/* Whether anything is at a path below one of the user's roots. The answer becomes a fact. */
bool dependencies_probe(struct dependencies *dependencies, const char *root, const char *path);

/* Returns the text of a file of the user's, by the path under which the compiler read it, or NULL.
 * If it has changed since, the facts are marked incomplete. The caller frees the text. */
char *dependencies_read_file(struct dependencies *dependencies, const char *path);

/* Fills in the second step of an entry's key, and seals the entry. */
void dependencies_seal(struct dependencies *dependencies, struct entry *entry);
