/* The workers that wait for a job, warm. On the loop. */
#pragma once

#include "daemon/jobs/scratch.h"
#include "daemon/jobs/worker.h"

struct worker_pool;

/* Workers get folders inside `scratch`. The caller never takes more than `size` at once. */
struct worker_pool *worker_pool_new(struct scratch *scratch, size_t size);
void worker_pool_free(struct worker_pool *pool); /* Once it is empty. */

struct worker *worker_pool_take(struct worker_pool *pool, struct toolchain *toolchain);
void worker_pool_return(struct worker_pool *pool, struct worker *worker);

/* Retires the workers that have waited long, but for the one used last; or all of them. */
void worker_pool_trim(struct worker_pool *pool);
void worker_pool_empty(struct worker_pool *pool);

size_t worker_pool_count(const struct worker_pool *pool);
