/* Facts record what a compile found in the file system. They are the second step of a key.
 *
 * Facts are a map from a place to what was there: a file's digest in hex, "folder", or NULL for
 * nothing. A place is an absolute path, or the name of a root and a path below it, such as
 * "I0/tile.h". Roots are a map from such names to folders, so the same facts can be checked against
 * a source tree that has moved. Thread-safe; calls may wait for the disk. */
#pragma once

#include "cache/keys/contents.h"

/* Returns the path of a place, which the caller frees, or NULL if its root is not among `roots`. */
char *facts_locate(const char *place, const struct string_map *roots);

/* Returns the fact for these contents, which the caller frees. It is NULL for an absent file. */
char *fact_of(const struct contents *contents);

/* Whether a compile would go as it did before, now that these contents are in the fact's place. */
bool fact_holds(const char *fact, const struct contents *contents);

bool fact_is_file(const char *fact);

enum facts_check {
    FACTS_CHECK_ONCE,
    FACTS_WATCH,         /* The answer then holds for the current generation: see watch.h. */
    FACTS_WATCH_PRESENT, /* The same, but a file that is missing here is no objection. */
};

/* Whether every fact still holds, with its place found through `roots`. */
bool facts_hold(const struct string_map *facts, const struct string_map *roots,
                enum facts_check check);

/* The digest by which an entry names its system facts. */
struct digest facts_digest(const struct string_map *facts);
