/*
 * Replies by the very bytes of their requests, so that a repeated one is answered with no parsing
 * and no thread. Only a reply that rests on none of the user's files is kept. On the loop.
 */
#ifndef KILN_DAEMON_MEMO_H
#define KILN_DAEMON_MEMO_H

#include "daemon/context.h"
#include "daemon/reply.h"

enum {
    MEMO_MAX_KEYS = 4
};

/* What a reply rests on. The first two are read before anything is looked up. */
struct memo_basis {
    uint64_t generation; /* See cache/keys/watch.h. */
    uint64_t epoch;      /* See cache/cache.h. */
    bool holds;          /* Nothing else went into it. */
    size_t key_count;
    struct digest keys[MEMO_MAX_KEYS]; /* The entries that each use of it is a use of. */
};

void memo_basis_add_key(struct memo_basis *basis, const struct digest *key); /* Any thread. */

struct memo;

struct memo *memo_new(struct cache *cache);
void memo_free(struct memo *memo);

/* Lent until the next call; NULL if there is none that still holds. */
struct reply *memo_find(struct memo *memo, const struct context *context,
                        const struct wire_frame *request);

/* Keeps the reply, if it would be the same next time. */
void memo_add(struct memo *memo, const struct context *context, const struct wire_frame *request,
              struct reply *reply, const struct memo_basis *basis);

#endif
