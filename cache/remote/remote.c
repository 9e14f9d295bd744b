/* Keeps connections to the server open between exchanges, and stops trying a server that fails. */
#include "cache/remote/state.h"

enum { WRITER_THREADS = 4 };

struct remote *remote_open(const struct remote_options *options)
{
    struct remote *remote = must_alloc(sizeof *remote);
    remote->options = options;
    remote->deadline_ms = INT64_MAX;
    remote->writers = thread_pool_new(WRITER_THREADS);
    for (size_t i = 0; i < INDEX_LOCKS; i++)
        pthread_mutex_init(&remote->index_locks[i], NULL);
    pthread_mutex_init(&remote->lock, NULL);
    pthread_cond_init(&remote->wake_renewer, NULL);
    int problem = pthread_create(&remote->renewer, NULL, lease_renew_until_closed, remote);
    return must(problem == 0 ? remote : NULL);
}

void remote_give_up_at(struct remote *remote, int64_t deadline_ms)
{
    remote->deadline_ms = deadline_ms;
}

void remote_close(struct remote *remote)
{
    if (!remote)
        return;
    thread_pool_free(remote->writers);
    pthread_mutex_lock(&remote->lock);
    remote->is_closing = true;
    pthread_cond_signal(&remote->wake_renewer);
    pthread_mutex_unlock(&remote->lock);
    pthread_join(remote->renewer, NULL);
    while (remote->spare_count > 0)
        libcurl.easy_cleanup(remote->spares[--remote->spare_count]);
    free(remote);
}

/* ---- Exchanges ---- */

static const enum circuit circuits[VERB_COUNT] = {
    [VERB_GET] = CIRCUIT_ALL,        [VERB_PUT] = CIRCUIT_WRITES,   [VERB_CLAIM] = CIRCUIT_LEASES,
    [VERB_RELEASE] = CIRCUIT_LEASES, [VERB_RENEW] = CIRCUIT_LEASES,
};

struct value_name value_name(const char *kind, const struct digest *digest)
{
    struct value_name name;
    snprintf(name.text, sizeof name.text, "kiln1-%s-%s", kind, digest_to_hex(digest).text);
    return name;
}

/* Once it is time to retry a server that was down, only one exchange at a time is let through. */
static bool admit(struct remote *remote, enum verb verb)
{
    int64_t now_ms = clock_monotonic_ms();
    struct breaker *all = &remote->breakers[CIRCUIT_ALL];
    struct breaker *own = &remote->breakers[circuits[verb]];
    if (now_ms >= remote->deadline_ms || now_ms < all->retry_ms || now_ms < own->retry_ms)
        return false;
    if (all->retry_ms > 0)
        all->retry_ms = now_ms + remote->options->timeout_ms;
    return true;
}

static void open_breaker(struct remote *remote, enum circuit circuit,
                         const struct kiln_error *problem)
{
    struct breaker *breaker = &remote->breakers[circuit];
    if (!text_equals(breaker->problem.message, problem->message))
        log_line("remote %s: %s", remote->options->public_url, problem->message);
    *breaker = (struct breaker){clock_monotonic_ms() + remote->options->retry_ms, *problem};
}

static void close_breaker(struct remote *remote, enum circuit circuit)
{
    if (remote->breakers[circuit].retry_ms > 0)
        log_line("remote %s works again", remote->options->public_url);
    remote->breakers[circuit] = (struct breaker){0};
}

/* Counts an exchange, and opens or closes the breakers by its result. */
static void record(struct remote *remote, const struct exchange *exchange,
                   enum exchange_status result)
{
    enum circuit circuit = result == EXCHANGE_BROKEN ? CIRCUIT_ALL : circuits[exchange->verb];
    remote->counters.round_trips++;
    remote->counters.bytes_sent += (int64_t)exchange->sent.size;
    remote->counters.bytes_received += (int64_t)exchange->received.size;
    remote->counters.failures += result != EXCHANGE_DONE;
    if (circuit != CIRCUIT_ALL)
        close_breaker(remote, CIRCUIT_ALL);
    if (result == EXCHANGE_DONE)
        close_breaker(remote, circuit);
    else if (result == EXCHANGE_TOO_LARGE)
        log_line("remote %s: %s", remote->options->public_url, exchange->error.message);
    else
        open_breaker(remote, circuit, &exchange->error);
}

bool remote_exchange(struct remote *remote, struct exchange *exchange)
{
    pthread_mutex_lock(&remote->lock);
    bool admitted = exchange->is_probe || admit(remote, exchange->verb);
    CURL *connection =
        admitted && remote->spare_count > 0 ? remote->spares[--remote->spare_count] : NULL;
    pthread_mutex_unlock(&remote->lock);
    if (!admitted)
        return false;

    enum exchange_status result =
        remote->options->transport->exchange(&connection, remote->options, exchange);

    pthread_mutex_lock(&remote->lock);
    record(remote, exchange, result);
    bool kept = result == EXCHANGE_DONE && remote->spare_count < MAX_SPARE_CONNECTIONS;
    if (kept)
        remote->spares[remote->spare_count++] = connection;
    pthread_mutex_unlock(&remote->lock);
    if (!kept)
        libcurl.easy_cleanup(connection);
    if (result == EXCHANGE_DONE)
        return true;
    free(exchange->received.text);
    exchange->received = (struct buffer){0};
    return false;
}

/* ---- State ---- */

void remote_probe(struct remote *remote)
{
    static const struct digest no_request;
    struct exchange get = {VERB_GET, value_name("index", &no_request), .is_probe = true};
    remote_exchange(remote, &get);
    free(get.received.text);
}

static json_t *write_counter(const void *value)
{
    return json_integer(*(const _Atomic int64_t *)value);
}

static const struct codec counter_codec = {.write = write_counter};

#define COUNTER(NAME) MEMBER_AS(struct remote_counters, NAME, &counter_codec)
static const struct codec counters_codec = STRUCT_CODEC(
    struct remote_counters, COUNTER(failures), COUNTER(round_trips), COUNTER(bytes_received),
    COUNTER(bytes_sent), COUNTER(leases_won), COUNTER(lease_waits), COUNTER(hits), COUNTER(refused),
    COUNTER(writes), COUNTER(pending_writes), COUNTER(lost_writes));

json_t *remote_describe(struct remote *remote)
{
    /* These follow enum circuit, which has the most serious failure first. */
    static const char *const states[] = {"down", "writes_denied", "leases_denied", "ok"};
    pthread_mutex_lock(&remote->lock);
    size_t open = 0;
    while (open < CIRCUIT_COUNT && remote->breakers[open].retry_ms == 0)
        open++;
    json_t *problem =
        open < CIRCUIT_COUNT ? text_to_json(remote->breakers[open].problem.message) : NULL;
    pthread_mutex_unlock(&remote->lock);

    const struct remote_options *options = remote->options;
    json_t *fields =
        json_pack("{s:o, s:b, s:b, s:s, s:o?}", "url", text_to_json(options->public_url),
                  "read_only", options->read_only, "signed", options->secret != NULL, "state",
                  states[open], "problem", problem);
    json_object_update_new(fields, codec_write(&counters_codec, &remote->counters));
    return fields;
}
