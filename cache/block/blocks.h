/* A block is a user's order not to serve a kernel. */
#pragma once

#include "cache/entry/fingerprints.h"

/* A block covers every kernel that shares a fingerprint with it. Any of its texts may be NULL. */
struct block {
    struct fingerprints fingerprints;
    char *class; /* "blocked", or "mismatch" for a kernel that failed verification. */
    char *message;
    int64_t created_ms;
    char *arch, *name, *family, *variant, *settings; /* These only label the block for people. */
    /* The first step of a source's key, or NULL. With it the drop-in knows the kernel unaided. */
    json_t *inputs;
};

extern const struct codec block_codec;

/* The caller clears the block with its codec. */
struct block block_from_json(const json_t *record);

bool block_covers(const struct block *block, const struct fingerprints *fingerprints);

/* Fills in the error that a request for a blocked kernel gets. */
void block_explain(const struct block *block, struct kiln_error *error);

/* The blocks at one moment, the oldest first. A list is filled, then shared and never changed. */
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

/* The caller holds the one reference of a new list. Sharing adds one, and accepts NULL. */
struct block_list *block_list_new(void);
struct block_list *block_list_share(struct block_list *list);

/* Adds a block, and returns true, unless the list has one with the same fingerprints. */
bool block_list_add(struct block_list *list, const json_t *record);
void block_list_add_all(struct block_list *list, const json_t *records); /* Accepts NULL records. */

/* Returns a block that covers these fingerprints, or NULL. */
const struct block *block_list_find(const struct block_list *list,
                                    const struct fingerprints *fingerprints);
