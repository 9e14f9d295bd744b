/* Saves the entries of a damaged store, which schema_set_aside() has renamed, into the new store.
 * Files beside the store record how far that has come, so a salvage that is cut short is simply run
 * again. `path` is always the store's own. Calls may wait for the disk. */
#pragma once

#include "cache/store/store.h"

/* Whether a store has been set aside, and no salvage of it has run to the end. */
bool salvage_is_due(const char *path);

/* Copies each entry whose digest holds to `store`, in transactions of its own. */
bool salvage_run(const char *path, struct sql *store, const char *parts_folder,
                 struct kiln_error *error);

/* Returns a text such as "entries saved: 9; known to be lost: 1", which the caller frees. Returns
 * NULL unless a store has been set aside and salvaged. */
char *salvage_describe(const char *path);

/* Gives back the space of the store that was set aside. salvage_describe() still tells of it. */
void salvage_free_space(const char *path);
