/* What the files that implement remote.h share. */
#ifndef KILN_CACHE_REMOTE_STATE_H
#define KILN_CACHE_REMOTE_STATE_H

#include "cache/remote/crew.h"
#include "cache/remote/remote.h"
#include "cache/remote/vault.h"

#include <pthread.h>

enum {
    REMOTE_INDEX_LOCKS = 16
};

struct remote {
    struct vault vault;
    struct leases *leases;
    struct crew *writers;
    pthread_mutex_t index_locks[REMOTE_INDEX_LOCKS]; /* So that writers keep each other's rows. */
    _Atomic int64_t hits, writes, lost_writes, pending_writes, pending_bytes;
};

/* An object, or a failure that would be the same on any machine. Never a precompiled header. */
bool remote_may_carry(const struct entry *entry);

#endif
