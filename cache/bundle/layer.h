/*
 * A path that a bundle is served from. The file may be missing, damaged or replaced at any time: it
 * is watched (see watch.h), and each call sees what is there now. Thread-safe; calls block.
 */
#ifndef KILN_CACHE_LAYER_H
#define KILN_CACHE_LAYER_H

#include "cache/entry.h"

struct layer;

/* These two never block. */
struct layer *layer_new(const char *path);
void layer_free(struct layer *layer);

/* Offers the exact target's entries first. Fails with what is known to be wrong with the file. */
bool layer_search(struct layer *layer, struct query *query, struct kiln_error *problem);

/* The same, among the entries with this MARK_KERNEL (see marks.h), whatever their request. */
bool layer_search_by_mark(struct layer *layer, const struct digest *kernel, struct query *query,
                          struct kiln_error *problem);

/* Reads the whole file, the first time. Its sound entries serve whatever comes of that. */
bool layer_verify(struct layer *layer, struct kiln_error *problem);

/*
 * Whether the system headers are as an entry's `system` says, in this generation of the watch.
 * Those that this machine lacks are no objection: a server needs none. `roots` are the toolchain's.
 */
bool layer_system_agrees(struct layer *layer, const struct digest *system, const json_t *roots,
                         uint64_t generation);

#endif
