/* The kernels that must not be served. They are listed in blocks.json, so that they outlast a store
 * that is damaged, replaced or too new. Thread-safe; calls may wait for the disk. */
#pragma once

#include "cache/entry/fingerprints.h"

#include <pthread.h>

/* A block covers every kernel that shares a fingerprint with it. Any of its texts may be NULL. */
struct block {
    struct fingerprints fingerprints;
    char *class; /* "blocked", or "mismatch" for a kernel that failed verification. */
    char *message;
    int64_t created_ms;
    char *arch, *name, *family, *variant, *settings; /* These only label the block for people. */
};

extern const struct codec block_codec;

/* Fills in the error that a request for a blocked kernel gets. */
void block_explain(const struct block *block, struct kiln_error *error);

/* The blocks at one moment, the oldest first. A list is shared, and never changes. */
struct block_list {
    struct block *items;
    size_t count;
    atomic_int references;
    struct block_index *index;
};

extern const struct codec block_list_codec;

/* Declares a pointer, which may be NULL, whose reference is released when it leaves scope. */
#define AUTO_BLOCK_LIST __attribute__((cleanup(block_list_release))) struct block_list
void block_list_release(struct block_list **list);

/* Reads a cache's list once. A file that cannot be read is an io_error, never an empty list. */
struct block_list *block_list_load(const char *cache_folder, struct kiln_error *error);

/* Returns a block that covers these fingerprints, or NULL. */
const struct block *block_list_find(const struct block_list *list,
                                    const struct fingerprints *fingerprints);

/* The daemon's view of the file, which it watches (see watch.h) and changes. Its owner sets the
 * folder and the locks, and releases `list` at the end. */
struct blocks {
    const char *cache_folder;
    pthread_mutex_t change_lock; /* Held while the file is written. Readers never take it. */

    pthread_mutex_t lock;    /* Guards what follows. */
    struct block_list *list; /* NULL if the file cannot be read. */
    struct stamp stamp;
    uint64_t generation;
};

/* Like block_list_load(), but the file is read again only when it has changed. */
struct block_list *blocks_read(struct blocks *blocks, struct kiln_error *error);

/* Adds a copy of the block, in place of any with the same key. If only the writing of the file
 * fails, the block holds for as long as `blocks` lasts. */
bool blocks_add(struct blocks *blocks, const struct block *block, struct kiln_error *error);

/* Lifts all blocks that cover these fingerprints, and returns a new list of them. */
struct block_list *blocks_lift(struct blocks *blocks, const struct fingerprints *fingerprints,
                               struct kiln_error *error);
