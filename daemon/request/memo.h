/* The memo keeps replies by the very bytes of their requests, so that a repeated request is
 * answered on the event loop with no parsing and no thread.
 *
 * A reply is kept only if its basis accounts for all that went into it. Code that reads a file, or
 * adds something to a result, need not know of the memo: unless it declares what it did, the reply
 * is simply not kept. */
#pragma once

#include "daemon/runtime/reply.h"

struct context;

enum { MEMO_MAX_ENTRIES = 4 };

/* What a reply rests on. All zeros, like any basis that was not finished, keeps nothing. */
struct memo_basis {
    uint64_t generation;    /* This covers all watched files: see cache/keys/watch.h. */
    uint64_t epoch;         /* This covers removed entries and blocks: see cache/cache.h. */
    uint64_t file_accesses; /* The thread's count at the start: see client/base/file.h. */
    size_t entry_count;
    struct digest entries[MEMO_MAX_ENTRIES];
    bool is_complete;
};

/* Call these three on one thread, around all the work that goes into a reply. */
void memo_basis_begin(struct memo_basis *basis, const struct cache *cache);

/* Declares that one piece of the result came from this entry, which was found on this machine. */
void memo_basis_declare(struct memo_basis *basis, const struct entry *entry);

/* The basis is complete if each of the result's pieces was declared, and no other file was read. */
void memo_basis_finish(struct memo_basis *basis, size_t pieces);

/* The rest is for the event loop. */
struct memo;

struct memo *memo_new(struct cache *cache);
void memo_free(struct memo *memo);

/* Lends the reply until the next call. Returns NULL if there is none whose basis still holds. */
struct reply *memo_find(struct memo *memo, const struct context *context,
                        const struct wire_frame *request);

/* Keeps a reference to the reply, if its basis is complete. */
void memo_add(struct memo *memo, const struct context *context, const struct wire_frame *request,
              struct reply *reply, const struct memo_basis *basis);
