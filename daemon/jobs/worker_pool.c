#include "daemon/jobs/worker_pool.h"

#include "client/base/clock.h"

enum { MAX_IDLE_MS = 60000 };

struct idle_worker {
    struct worker *worker;
    int64_t since_ms;
};

struct worker_pool {
    struct scratch *scratch;
    size_t size;
    size_t taken;
    size_t made;
    size_t idle_count;
    struct idle_worker idle[]; /* In order of use, the most recent last. */
};

struct worker_pool *worker_pool_new(struct scratch *scratch, size_t size)
{
    struct worker_pool *pool = must_alloc(sizeof *pool + size * sizeof *pool->idle);
    pool->scratch = scratch;
    pool->size = size;
    return pool;
}

void worker_pool_free(struct worker_pool *pool)
{
    free(pool);
}

static struct worker *remove_idle(struct worker_pool *pool, size_t index)
{
    struct worker *worker = pool->idle[index].worker;
    pool->idle_count--;
    memmove(pool->idle + index, pool->idle + index + 1,
            (pool->idle_count - index) * sizeof *pool->idle);
    return worker;
}

struct worker *worker_pool_take(struct worker_pool *pool, struct toolchain *toolchain)
{
    const char *scratch = scratch_choose(pool->scratch);
    pool->taken++;
    for (size_t i = pool->idle_count; i-- > 0;) {
        const struct worker *worker = pool->idle[i].worker;
        if (!worker_is_reusable(worker) || !text_starts_with(worker_folder(worker), scratch))
            worker_retire(remove_idle(pool, i));
        else if (worker_toolchain(worker) == toolchain)
            return remove_idle(pool, i);
    }
    if (pool->taken + pool->idle_count > pool->size)
        worker_retire(remove_idle(pool, 0));
    return worker_new(toolchain, must_format("%s/%zu", scratch, ++pool->made));
}

void worker_pool_return(struct worker_pool *pool, struct worker *worker)
{
    pool->taken--;
    if (worker_is_reusable(worker))
        pool->idle[pool->idle_count++] = (struct idle_worker){worker, clock_monotonic_ms()};
    else
        worker_retire(worker);
}

void worker_pool_trim(struct worker_pool *pool)
{
    while (pool->idle_count > 1 && clock_monotonic_ms() - pool->idle[0].since_ms > MAX_IDLE_MS)
        worker_retire(remove_idle(pool, 0));
}

void worker_pool_empty(struct worker_pool *pool)
{
    while (pool->idle_count > 0)
        worker_retire(remove_idle(pool, 0));
}

size_t worker_pool_count(const struct worker_pool *pool)
{
    return pool->taken + pool->idle_count;
}
