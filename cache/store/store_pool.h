/* The connections to a cache's store, shared by threads. One connection writes and any number read,
 * so a read never waits for a write. A store that cannot be opened is tried again at each use, and
 * one that is deleted or proves damaged is replaced. Calls may wait for the disk. */
#pragma once

#include "cache/store/store.h"

struct store_pool;

/* `on_lost` is called on any thread when all that was stored is gone. It must not use the pool. */
struct store_pool *store_pool_open(const char *folder, void (*on_lost)(void *owner), void *owner);
void store_pool_close(struct store_pool *pool);

/* Lets go of a store that has been deleted, replaced or found damaged. Not for use in a write. */
void store_pool_check(struct store_pool *pool);

/* A read or a write that begins must be ended. One that cannot begin gets NULL. */
struct sql *store_pool_begin_read(struct store_pool *pool, struct kiln_error *error);
bool store_pool_end_read(struct store_pool *pool, struct sql *store, struct kiln_error *error);
struct sql *store_pool_begin_write(struct store_pool *pool, struct kiln_error *error);
bool store_pool_commit(struct store_pool *pool, struct kiln_error *error);

/* Fails with what last went wrong, unless a write has worked since. It never waits. */
bool store_pool_is_well(struct store_pool *pool, struct kiln_error *problem);
