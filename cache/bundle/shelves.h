/*
 * A store and any bundles, opened read-only to be looked through. No daemon need run. Calls block,
 * and shelves belong to one thread.
 */
#ifndef KILN_CACHE_SHELVES_H
#define KILN_CACHE_SHELVES_H

#include "cache/bundle/parcel.h"
#include "cache/store/tombstones.h"

struct shelf {
    char *path;
    bool is_bundle;
    struct sql *sql;
};

/* Starts as all zeros. */
struct shelves {
    struct shelf *items;
    size_t count;
};

/* A cache that has no store yet adds nothing. */
bool shelves_add_store(struct shelves *shelves, const char *cache_folder, struct kiln_error *error);
bool shelves_add_bundle(struct shelves *shelves, const char *path, struct kiln_error *error);

/* Those that can be opened of a hello's bundles, and the built-in references. */
void shelves_add_layers(struct shelves *shelves, const json_t *hello);

void shelves_clear(struct shelves *shelves);

/*
 * The one key that starts with `prefix`, among the entries and the keys of `blocks` (an array, or
 * NULL), or else among the tombstones. Fails with bad_spec if there are none or several.
 */
bool shelves_resolve(const struct shelves *shelves, const json_t *blocks, const char *prefix,
                     struct digest *key, struct kiln_error *error);

/*
 * Loads the first intact entry with this key, and returns its shelf. Clear the parcel in any case.
 */
const struct shelf *shelves_load(const struct shelves *shelves, const struct digest *key,
                                 struct parcel *parcel, struct kiln_error *error);

/* For a key with no intact entry: says that it is damaged, or how it left. */
void shelves_explain_absence(const struct shelves *shelves, const struct digest *key,
                             struct kiln_error *error);

struct tombstone shelves_get_tombstone(const struct shelves *shelves, const struct digest *key);

#endif
