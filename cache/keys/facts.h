/* Facts record what a compile found in the file system. They are the second step of a key.
 *
 * Facts are a map from a place (see place.h) to what was there: a file's digest in hex, "folder",
 * or NULL for nothing. The same map holds the facts of links.h, which say which places were one.
 * Thread-safe; calls may wait for the disk. */
#pragma once

#include "cache/keys/contents.h"
#include "cache/keys/links.h"
#include "cache/keys/place.h"

/* Returns the fact for these contents, which the caller frees. It is NULL for an absent file. */
char *fact_of(const struct contents *contents);

/* Whether a compile would go as it did before, now that these contents are in the fact's place. */
bool fact_holds(const char *fact, const struct contents *contents);

bool fact_is_file(const char *fact);

/* Whether a fact is of a file that was read, or of a link between two places. These go into an
 * entry's key. They decide which other places a compile tries, so the rest need not. */
bool fact_is_in_key(const struct string_pair *fact);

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
