/* A store and any number of bundles, opened read-only so that a command can look through them. No
 * daemon need run. Readers belong to one thread, and calls may wait for the disk. */
#pragma once

#include "cache/block/blocks.h"
#include "cache/store/store.h"

struct reader {
    char *path;
    bool is_bundle;
    struct sql *sql;
};

/* The list starts as all zeros. If it has the store, that is added first. */
struct readers {
    struct reader *items;
    size_t count;
    struct secret_id secret; /* If it is set, an entry that it does not trust is never loaded. */
};

#define AUTO_READERS __attribute__((cleanup(readers_clear))) struct readers
void readers_clear(struct readers *readers);

/* If the cache has no store yet, an empty one in memory stands in for it. */
bool readers_add_store(struct readers *readers, const char *cache_folder, struct kiln_error *error);
bool readers_add_bundle(struct readers *readers, const char *path, struct kiln_error *error);

/* Adds a client's bundles and the built-in references, and skips any that cannot be opened. */
void readers_add_served_bundles(struct readers *readers, const struct strings *bundles);

/* Finds the one key that starts with `prefix` among the entries and `blocks` (which may be NULL),
 * or else among the tombstones. Fails with bad_spec if there are none or several. */
bool readers_resolve(const struct readers *readers, const struct block_list *blocks,
                     const char *prefix, struct digest *key, struct kiln_error *error);

/* Loads the first intact entry with this key, and returns the reader that has it. */
const struct reader *readers_load(const struct readers *readers, const struct digest *key,
                                  struct entry_copy *copy, struct kiln_error *error);

/* Explains why a key has no intact entry: the entry is damaged, was removed, or was never there. */
void readers_explain_absence(const struct readers *readers, const struct digest *key,
                             struct kiln_error *error);

struct tombstone readers_get_tombstone(const struct readers *readers, const struct digest *key);
