/* Keeps idle workers, with their compiler loaded, for the next job. For the event loop. */
#pragma once

#include "daemon/jobs/scratch.h"
#include "daemon/jobs/worker.h"

struct worker_pool;

/* Workers get folders inside `scratch`. The caller never takes more than `size` at once. */
struct worker_pool *worker_pool_new(struct scratch *scratch, size_t size);
void worker_pool_free(struct worker_pool *pool); /* The pool must be empty. */

struct worker *worker_pool_take(struct worker_pool *pool, struct toolchain *toolchain);
void worker_pool_return(struct worker_pool *pool, struct worker *worker);

/* The first retires the workers that have been idle for a minute, except the one used last. The
 * second retires all idle workers. */
void worker_pool_trim(struct worker_pool *pool);
void worker_pool_empty(struct worker_pool *pool);

size_t worker_pool_count(const struct worker_pool *pool);
