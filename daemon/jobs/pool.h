/* The workers that wait for a job, warm. On the loop. */
#ifndef KILN_DAEMON_POOL_H
#define KILN_DAEMON_POOL_H

#include "daemon/jobs/worker.h"
#include "daemon/scratch.h"

struct pool;

/* Workers get folders inside `scratch`. The caller never takes more than `size` at once. */
struct pool *pool_new(struct scratch *scratch, size_t size);
void pool_free(struct pool *pool); /* Once it is empty. */

struct worker *pool_take(struct pool *pool, struct toolchain *toolchain);
void pool_return(struct pool *pool, struct worker *worker);

/* Retires the workers that have waited long, but for the one used last; or all of them. */
void pool_trim(struct pool *pool);
void pool_empty(struct pool *pool);

size_t pool_worker_count(const struct pool *pool);

#endif
