#include "cache/remote/connection_pool.h"

#include "client/base/base.h"
#include "client/base/clock.h"
#include "client/base/log.h"

#include <pthread.h>

enum { MAX_SPARE_CONNECTIONS = 8 };

/* A server that denies writes or leases is still read. The gravest comes first. */
enum circuit {
    CIRCUIT_ALL,
    CIRCUIT_WRITES,
    CIRCUIT_LEASES,
    CIRCUIT_COUNT,
};

static const enum circuit circuits[VERB_COUNT] = {
    [VERB_GET] = CIRCUIT_ALL,        [VERB_PUT] = CIRCUIT_WRITES,   [VERB_CLAIM] = CIRCUIT_LEASES,
    [VERB_RELEASE] = CIRCUIT_LEASES, [VERB_RENEW] = CIRCUIT_LEASES,
};

struct breaker {
    int64_t retry_ms; /* Monotonic. 0 while it is closed. */
    struct kiln_error problem;
};

struct connection_pool {
    const struct remote_options *options;
    pthread_mutex_t lock; /* Guards what follows, and is never held across an exchange. */
    CURL *spares[MAX_SPARE_CONNECTIONS];
    size_t spare_count;
    struct breaker breakers[CIRCUIT_COUNT];
    int64_t deadline_ms;
    json_int_t failures, round_trips, bytes_received, bytes_sent;
};

struct connection_pool *connection_pool_new(const struct remote_options *options)
{
    struct connection_pool *pool = must_alloc(sizeof *pool);
    pool->options = options;
    pool->deadline_ms = INT64_MAX;
    pthread_mutex_init(&pool->lock, NULL);
    return pool;
}

void connection_pool_free(struct connection_pool *pool)
{
    while (pool->spare_count > 0)
        libcurl.easy_cleanup(pool->spares[--pool->spare_count]);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

/* When an open breaker's time is up, one exchange goes through to find out, and the rest do not. */
static bool admit(struct connection_pool *pool, enum verb verb)
{
    int64_t now_ms = clock_monotonic_ms();
    struct breaker *all = &pool->breakers[CIRCUIT_ALL];
    struct breaker *own = &pool->breakers[circuits[verb]];
    if (now_ms >= pool->deadline_ms || now_ms < all->retry_ms || now_ms < own->retry_ms)
        return false;
    if (all->retry_ms > 0)
        all->retry_ms = now_ms + pool->options->timeout_ms;
    return true;
}

static void open_breaker(struct connection_pool *pool, enum circuit circuit,
                         const struct kiln_error *problem)
{
    struct breaker *breaker = &pool->breakers[circuit];
    if (!text_equals(breaker->problem.message, problem->message))
        log_line("remote %s: %s", pool->options->public_url, problem->message);
    *breaker = (struct breaker){clock_monotonic_ms() + pool->options->retry_ms, *problem};
}

static void close_breaker(struct connection_pool *pool, enum circuit circuit)
{
    if (pool->breakers[circuit].retry_ms > 0)
        log_line("remote %s works again", pool->options->public_url);
    pool->breakers[circuit] = (struct breaker){0};
}

static void record(struct connection_pool *pool, const struct exchange *exchange,
                   enum result result)
{
    enum circuit circuit = result == RESULT_BROKEN ? CIRCUIT_ALL : circuits[exchange->verb];
    pool->round_trips++;
    pool->bytes_sent += (json_int_t)exchange->sent.size;
    pool->bytes_received += (json_int_t)exchange->received.size;
    pool->failures += result != RESULT_DONE;
    if (circuit != CIRCUIT_ALL)
        close_breaker(pool, CIRCUIT_ALL);
    if (result == RESULT_DONE)
        close_breaker(pool, circuit);
    else if (result == RESULT_TOO_LARGE)
        log_line("remote %s: %s", pool->options->public_url, exchange->error.message);
    else
        open_breaker(pool, circuit, &exchange->error);
}

bool connection_pool_insist(struct connection_pool *pool, struct exchange *exchange)
{
    pthread_mutex_lock(&pool->lock);
    CURL *connection = pool->spare_count > 0 ? pool->spares[--pool->spare_count] : NULL;
    pthread_mutex_unlock(&pool->lock);

    enum result result = pool->options->backend->exchange(&connection, pool->options, exchange);

    pthread_mutex_lock(&pool->lock);
    record(pool, exchange, result);
    bool kept = result == RESULT_DONE && pool->spare_count < MAX_SPARE_CONNECTIONS;
    if (kept)
        pool->spares[pool->spare_count++] = connection;
    pthread_mutex_unlock(&pool->lock);
    if (!kept)
        libcurl.easy_cleanup(connection);
    if (result == RESULT_DONE)
        return true;
    free(exchange->received.data);
    exchange->received = (struct blob){0};
    return false;
}

bool connection_pool_exchange(struct connection_pool *pool, struct exchange *exchange)
{
    pthread_mutex_lock(&pool->lock);
    bool admitted = admit(pool, exchange->verb);
    pthread_mutex_unlock(&pool->lock);
    return admitted && connection_pool_insist(pool, exchange);
}

void connection_pool_give_up_at(struct connection_pool *pool, int64_t deadline_ms)
{
    pthread_mutex_lock(&pool->lock);
    pool->deadline_ms = deadline_ms;
    pthread_mutex_unlock(&pool->lock);
}

void connection_pool_describe(struct connection_pool *pool, json_t *fields)
{
    static const char *const states[] = {"down", "writes_denied", "leases_denied", "ok"};
    pthread_mutex_lock(&pool->lock);
    size_t open = 0;
    while (open < CIRCUIT_COUNT && pool->breakers[open].retry_ms == 0)
        open++;
    json_t *problem =
        open < CIRCUIT_COUNT ? text_to_json(pool->breakers[open].problem.message) : json_null();
    json_object_update_new(
        fields, json_pack("{s:s, s:o, s:I, s:I, s:I, s:I}", "state", states[open], "problem",
                          problem, "failures", pool->failures, "round_trips", pool->round_trips,
                          "bytes_received", pool->bytes_received, "bytes_sent", pool->bytes_sent));
    pthread_mutex_unlock(&pool->lock);
}
