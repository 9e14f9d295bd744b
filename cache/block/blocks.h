/*
 * Kernels that must not be served. They are listed in a file beside the store, so that they outlast
 * a store that is damaged, replaced or too new. Thread-safe; calls block.
 */
#pragma once

#include "cache/block/block.h"

struct blocks;

struct blocks *blocks_new(const char *cache_folder);
void blocks_free(struct blocks *blocks);

/*
 * The list as it is now, which the caller releases. It never changes, and the file is watched as in
 * watch.h. A file that cannot be read is an io_error, never an empty list.
 */
json_t *blocks_read(struct blocks *blocks, struct kiln_error *error);

/* These take such a list, and lend what they return. */
const json_t *blocks_all(const json_t *list); /* An array, the oldest first. */
const json_t *blocks_find(const json_t *list, const struct fingerprints *fingerprints);

/*
 * Replaces any block with the same key. If only the writing of the file fails, the block holds for
 * as long as `blocks` lasts.
 */
bool blocks_add(struct blocks *blocks, json_t *block, struct kiln_error *error);

/* Lifts all that cover these fingerprints, and returns them as an array that the caller releases.
 */
json_t *blocks_lift(struct blocks *blocks, const struct fingerprints *fingerprints,
                    struct kiln_error *error);
