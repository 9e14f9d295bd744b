/*
 * A store and any bundles, opened read-only to be looked through. No daemon need run. Calls block,
 * and readers belong to one thread.
 */
#pragma once

#include "cache/store/entry_copy.h"
#include "cache/store/tombstones.h"

struct reader {
    char *path;
    bool is_bundle;
    struct sql *sql;
};

/* Starts as all zeros. */
struct readers {
    struct reader *items;
    size_t count;
};

/* A cache that has no store yet adds nothing. */
bool readers_add_store(struct readers *readers, const char *cache_folder, struct kiln_error *error);
bool readers_add_bundle(struct readers *readers, const char *path, struct kiln_error *error);

/* Those that can be opened of a hello's bundles, and the built-in references. */
void readers_add_served_bundles(struct readers *readers, const struct strings *bundles);

void readers_clear(struct readers *readers);

/*
 * The one key that starts with `prefix`, among the entries and the keys of `blocks` (an array, or
 * NULL), or else among the tombstones. Fails with bad_spec if there are none or several.
 */
bool readers_resolve(const struct readers *readers, const json_t *blocks, const char *prefix,
                     struct digest *key, struct kiln_error *error);

/*
 * Loads the first intact entry with this key, and returns its reader. Clear the copy in any case.
 */
const struct reader *readers_load(const struct readers *readers, const struct digest *key,
                                  struct entry_copy *copy, struct kiln_error *error);

/* For a key with no intact entry: says that it is damaged, or how it left. */
void readers_explain_absence(const struct readers *readers, const struct digest *key,
                             struct kiln_error *error);

struct tombstone readers_get_tombstone(const struct readers *readers, const struct digest *key);
