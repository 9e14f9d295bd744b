/* What the files that implement remote.h share. */
#pragma once

#include "cache/remote/remote.h"
#include "cache/remote/signed_store.h"
#include "cache/remote/thread_pool.h"

#include <pthread.h>

enum { REMOTE_INDEX_LOCKS = 16 };

struct remote {
    struct signed_store store;
    struct leases *leases;
    struct thread_pool *writers;
    pthread_mutex_t index_locks[REMOTE_INDEX_LOCKS]; /* So that writers keep each other's rows. */
    _Atomic int64_t hits, writes, lost_writes, pending_writes, pending_bytes;
};

/* An object, or a failure that would be the same on any machine. Never a precompiled header. */
bool remote_may_carry(const struct entry *entry);
