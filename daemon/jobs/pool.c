#include "daemon/jobs/pool.h"

#include "client/base/clock.h"
#include "client/base/memory.h"
#include "client/base/text.h"

#include <string.h>

enum {
    MAX_IDLE_MS = 60000
};

struct idle_worker {
    struct worker *worker;
    int64_t since_ms;
};

struct pool {
    struct scratch *scratch;
    size_t size;
    size_t taken;
    size_t made;
    size_t idle_count;
    struct idle_worker idle[]; /* The one used last is last. */
};

struct pool *pool_new(struct scratch *scratch, size_t size)
{
    struct pool *pool = must_alloc(sizeof *pool + size * sizeof *pool->idle);
    pool->scratch = scratch;
    pool->size = size;
    return pool;
}

void pool_free(struct pool *pool)
{
    free(pool);
}

static struct worker *remove_idle(struct pool *pool, size_t index)
{
    struct worker *worker = pool->idle[index].worker;
    pool->idle_count--;
    memmove(pool->idle + index, pool->idle + index + 1,
            (pool->idle_count - index) * sizeof *pool->idle);
    return worker;
}

struct worker *pool_take(struct pool *pool, struct toolchain *toolchain)
{
    const char *scratch = scratch_choose(pool->scratch);
    pool->taken++;
    for (size_t i = pool->idle_count; i-- > 0;) {
        const struct worker *worker = pool->idle[i].worker;
        if (!worker_is_fit(worker) || !text_starts_with(worker_folder(worker), scratch))
            worker_retire(remove_idle(pool, i));
        else if (worker_toolchain(worker) == toolchain)
            return remove_idle(pool, i);
    }
    if (pool->taken + pool->idle_count > pool->size)
        worker_retire(remove_idle(pool, 0));
    return worker_new(toolchain, must_format("%s/%zu", scratch, ++pool->made));
}

void pool_return(struct pool *pool, struct worker *worker)
{
    pool->taken--;
    if (worker_is_fit(worker))
        pool->idle[pool->idle_count++] = (struct idle_worker){worker, clock_monotonic_ms()};
    else
        worker_retire(worker);
}

void pool_trim(struct pool *pool)
{
    while (pool->idle_count > 1 && clock_monotonic_ms() - pool->idle[0].since_ms > MAX_IDLE_MS)
        worker_retire(remove_idle(pool, 0));
}

void pool_empty(struct pool *pool)
{
    while (pool->idle_count > 0)
        worker_retire(remove_idle(pool, 0));
}

size_t pool_worker_count(const struct pool *pool)
{
    return pool->taken + pool->idle_count;
}
