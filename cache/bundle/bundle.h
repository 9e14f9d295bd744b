/* A bundle is a file of entries that is shipped and only ever read. It has the store's tables, with
 * 0 for every time and count of hits, so whatever reads a store reads a bundle. Calls may wait for
 * the disk, and errors name the file. */
#pragma once

#include "cache/bundle/readers.h"

/* The bundle of the built-in families' reference kernels, as paths_installed() takes it. */
#define BUNDLE_OF_REFERENCES "share/kiln/references.db"

/* Opens a bundle of any released format, and checks its header. It creates no file beside it. */
struct sql *bundle_open(const char *path, struct kiln_error *error);

/* Reads the whole bundle, and fails if any of it is damaged. */
bool bundle_verify(struct sql *bundle, struct kiln_error *error);

/* Adds all entries to `store` or none, in the caller's transaction. *added counts the new ones. */
bool bundle_import(struct sql *bundle, struct sql *store, int64_t *added, struct kiln_error *error);

/* Checks that a bundle could be written at this path, for a caller with much work to do first. */
bool bundle_check_place(const char *path, struct kiln_error *error);

/* Writes a bundle of the entries with these keys, and sorts the keys. Each entry comes from the
 * first of `sources` that has it. Equal entries give equal bytes, and readers see the old file or
 * the new. Returns the number of entries, or -1. */
int64_t bundle_write(const char *path, struct key_list *keys, const struct readers *sources,
                     struct kiln_error *error);
