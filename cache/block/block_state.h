/* The blocks that are in force for one client of the daemon. They are kept in files apart from the
 * store, which other daemons may change at the same time, and which are watched (see watch.h).
 * Thread-safe; calls may wait for the disk unless they say otherwise. */
#pragma once

#include "cache/block/blocks.h"

struct block_state;

/* New blocks go to `own`, and so do copies of those in `in_cache`: see block_files.h. The blocks of
 * `also`, which may be NULL, only hold. These two functions never wait. */
struct block_state *block_state_new(const char *own, const char *in_cache, const char *also);
void block_state_free(struct block_state *state);

/* Returns all the blocks, which the caller releases. Fails if any of the files cannot be read. */
struct block_list *block_state_read(struct block_state *state, struct kiln_error *error);

/* Adds a block, in place of any with the same key. If that fails, the block still holds for every
 * client, until the process ends. */
bool block_state_add(struct block_state *state, const struct block *block,
                     struct kiln_error *error);

/* Whether this process holds such a block. It never waits. */
bool block_state_has_unsaved(void);

/* Lifts all blocks that cover these fingerprints, and returns a new list of them. */
struct block_list *block_state_lift(struct block_state *state,
                                    const struct fingerprints *fingerprints,
                                    struct kiln_error *error);
