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

/* Checks that a bundle could be written at this path, for a caller with much work to do first. It
 * replaces only an empty file or another bundle, which may be damaged. */
bool bundle_check_place(const char *path, struct kiln_error *error);

struct bundle_counts {
    int64_t entries;
    int64_t sources; /* The number of entries that have their source. */
};

/* Writes a bundle of the entries with these keys, and sorts the keys. Each entry comes from the
 * first of `sources` that has it, and is redacted (see redact.h). Equal entries give equal bytes,
 * and readers see the old file or the new. `error` may not be NULL. */
bool bundle_write(const char *path, struct key_list *keys, const struct readers *sources,
                  bool with_source, struct bundle_counts *counts, struct kiln_error *error);

/* A bundle tier serves entries from the bundle at one path. The file may be missing, damaged or
 * replaced at any time, so it is watched (see watch.h). Thread-safe. */
struct bundle_tier;

/* These two never wait. A bundle that is optional counts as empty while its file is missing. */
struct bundle_tier *bundle_tier_new(const char *path, bool is_optional);
void bundle_tier_free(struct bundle_tier *tier);

/* How to find a family's entries of other releases, whose inputs have little in common. */
struct family_search {
    const char *name, *variant;
    const json_t *params; /* May be NULL. An entry that has another value for one is passed over. */
    bool (*accepts)(const struct entry *entry, const void *context); /* It must not wait. */
    const void *context;
};

/* Offers the exact target's entries first, and fills in `problem` if the file is known to have one.
 * Given a request's `inputs`, it offers the entries that any release of Kiln made for those, or for
 * `family` if that has a name. */
void bundle_tier_search(struct bundle_tier *tier, struct query *query, const json_t *inputs,
                        const struct family_search *family, struct kiln_error *problem);

/* Reads the whole file, once for each version of it. Intact entries are served even if it fails. */
bool bundle_tier_verify(struct bundle_tier *tier, struct kiln_error *problem);

/* Adds the facts that an entry's `system` names. Fails if they are lost or damaged. */
bool bundle_tier_system_facts(struct bundle_tier *tier, const struct digest *system,
                              struct string_map *facts);
