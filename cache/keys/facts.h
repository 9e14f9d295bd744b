/*
 * What a compile found in the file system: the second step of a key.
 *
 * Facts are a JSON object from a place to what was there: a file's digest, "folder", or null for
 * nothing. A place is an absolute path, or a root's name and a path below it, as in "I0/tile.h".
 * Roots are a JSON object from name to folder, so the same facts can be held against a moved tree.
 * Calls block.
 */
#ifndef KILN_CACHE_FACTS_H
#define KILN_CACHE_FACTS_H

#include "cache/keys/contents.h"

/* The path of a place, which the caller frees; NULL if its root is not among `roots`. */
char *facts_locate(const char *place, const json_t *roots);

/* The fact that says what was found, or NULL if that is unknowable. */
json_t *facts_describe(const struct contents *contents);

/* Whether a compile would go as before, now that `found`, which may be NULL, is in that place. */
bool facts_agree(const json_t *fact, const json_t *found);

enum facts_check {
    FACTS_CHECK_ONCE,
    FACTS_CHECK_AND_WATCH, /* The answer then holds for the generation: see watch.h. */
};

/* The first place where things are no longer as `facts` says, or NULL if all of them hold. */
const char *facts_find_change(const json_t *facts, const json_t *roots, enum facts_check check);

/* Only the files that were there. They decide which other places a compile looks at. */
json_t *facts_files_only(const json_t *facts);

#endif
