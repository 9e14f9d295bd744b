/*
 * A bundle: entries in one file that is shipped and only ever read. It has the store's tables, with
 * 0 for every time and count, so whatever reads a store reads a bundle. Calls block, and errors
 * name the file.
 */
#pragma once

#include "cache/bundle/readers.h"

/* For paths_installed(): the built-in families' references. */
#define BUNDLE_OF_REFERENCES "share/kiln/references.db"

enum {
    BUNDLE_APPLICATION_ID = 0x4b494c42 /* "KILB" */
};

/* Read-only, and it leaves no file beside the bundle. Only the header is checked. */
struct sql *bundle_open(const char *path, struct kiln_error *error);

/* Reads all of it. */
bool bundle_verify(struct sql *bundle, const char *path, struct kiln_error *error);

/* Adds every entry to `store`, within the caller's transaction. *added counts those it lacked. */
bool bundle_import(struct sql *bundle, const char *path, struct sql *store, int64_t *added,
                   struct kiln_error *error);

/* Whether bundle_write() may be expected to work, for those with much to do before it. */
bool bundle_check_place(const char *path, struct kiln_error *error);

/*
 * Writes the entries that `keys`, an array of hex, names. Each comes from the first of `sources`
 * that has it. Equal entries give equal bytes, and readers see the old file or the new. Returns the
 * number of entries, or -1.
 */
int64_t bundle_write(const char *path, const json_t *keys, const struct readers *sources,
                     struct kiln_error *error);
