#include "cache/remote/connection_pool.h"

#include "client/base/clock.h"
#include "client/base/log.h"

#include <pthread.h>

enum { MAX_SPARE_CONNECTIONS = 8 };

/* A circuit is a group of verbs with one breaker, which opens when one of them fails. Writes and
 * leases have their own, so a server that denies them is still read. */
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
    int64_t retry_ms; /* The monotonic time of the next try, or 0 while the breaker is closed. */
    struct kiln_error problem;
};

struct connection_pool {
    const struct remote_options *options;
    struct remote_counters *counters;
    pthread_mutex_t lock; /* Guards what follows, and is never held across an exchange. */
    CURL *spares[MAX_SPARE_CONNECTIONS];
    size_t spare_count;
    struct breaker breakers[CIRCUIT_COUNT];
    int64_t deadline_ms;
};

struct value_name value_name(const char *kind, const struct digest *digest)
{
    struct value_name name;
    snprintf(name.text, sizeof name.text, "kiln1-%s-%s", kind, digest_to_hex(digest).text);
    return name;
}

struct connection_pool *connection_pool_new(const struct remote_options *options,
                                            struct remote_counters *counters)
{
    struct connection_pool *pool = must_alloc(sizeof *pool);
    *pool = (struct connection_pool){options, counters, .deadline_ms = INT64_MAX};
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

/* Once it is time to retry a server that was down, only one exchange at a time is let through. */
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
                   enum exchange_status result)
{
    enum circuit circuit = result == EXCHANGE_BROKEN ? CIRCUIT_ALL : circuits[exchange->verb];
    pool->counters->round_trips++;
    pool->counters->bytes_sent += (int64_t)exchange->sent.size;
    pool->counters->bytes_received += (int64_t)exchange->received.size;
    pool->counters->failures += result != EXCHANGE_DONE;
    if (circuit != CIRCUIT_ALL)
        close_breaker(pool, CIRCUIT_ALL);
    if (result == EXCHANGE_DONE)
        close_breaker(pool, circuit);
    else if (result == EXCHANGE_TOO_LARGE)
        log_line("remote %s: %s", pool->options->public_url, exchange->error.message);
    else
        open_breaker(pool, circuit, &exchange->error);
}

bool connection_pool_exchange(struct connection_pool *pool, struct exchange *exchange)
{
    pthread_mutex_lock(&pool->lock);
    bool admitted = exchange->is_probe || admit(pool, exchange->verb);
    CURL *connection = admitted && pool->spare_count > 0 ? pool->spares[--pool->spare_count] : NULL;
    pthread_mutex_unlock(&pool->lock);
    if (!admitted)
        return false;

    enum exchange_status result =
        pool->options->transport->exchange(&connection, pool->options, exchange);

    pthread_mutex_lock(&pool->lock);
    record(pool, exchange, result);
    bool kept = result == EXCHANGE_DONE && pool->spare_count < MAX_SPARE_CONNECTIONS;
    if (kept)
        pool->spares[pool->spare_count++] = connection;
    pthread_mutex_unlock(&pool->lock);
    if (!kept)
        libcurl.easy_cleanup(connection);
    if (result == EXCHANGE_DONE)
        return true;
    free(exchange->received.text);
    exchange->received = (struct buffer){0};
    return false;
}

void connection_pool_give_up_at(struct connection_pool *pool, int64_t deadline_ms)
{
    pthread_mutex_lock(&pool->lock);
    pool->deadline_ms = deadline_ms;
    pthread_mutex_unlock(&pool->lock);
}

const char *connection_pool_state(struct connection_pool *pool, struct kiln_error *problem)
{
    /* These follow enum circuit, which has the most serious failure first. */
    static const char *const states[] = {"down", "writes_denied", "leases_denied", "ok"};
    pthread_mutex_lock(&pool->lock);
    size_t open = 0;
    while (open < CIRCUIT_COUNT && pool->breakers[open].retry_ms == 0)
        open++;
    if (open < CIRCUIT_COUNT)
        *problem = pool->breakers[open].problem;
    pthread_mutex_unlock(&pool->lock);
    return states[open];
}
