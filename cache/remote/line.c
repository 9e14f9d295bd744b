#include "cache/remote/line.h"

#include "client/base/clock.h"
#include "client/base/log.h"
#include "client/base/memory.h"
#include "client/base/text.h"

#include <pthread.h>

enum {
    MAX_SPARE_CONNECTIONS = 8
};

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

struct line {
    const struct remote_options *options;
    pthread_mutex_t lock; /* Guards what follows, and is never held across an exchange. */
    CURL *spares[MAX_SPARE_CONNECTIONS];
    size_t spare_count;
    struct breaker breakers[CIRCUIT_COUNT];
    int64_t deadline_ms;
    json_int_t failures, round_trips, bytes_received, bytes_sent;
};

struct line *line_new(const struct remote_options *options)
{
    struct line *line = must_alloc(sizeof *line);
    line->options = options;
    line->deadline_ms = INT64_MAX;
    pthread_mutex_init(&line->lock, NULL);
    return line;
}

void line_free(struct line *line)
{
    while (line->spare_count > 0)
        libcurl.easy_cleanup(line->spares[--line->spare_count]);
    pthread_mutex_destroy(&line->lock);
    free(line);
}

/* When an open breaker's time is up, one exchange goes through to find out, and the rest do not. */
static bool admit(struct line *line, enum verb verb)
{
    int64_t now_ms = clock_monotonic_ms();
    struct breaker *all = &line->breakers[CIRCUIT_ALL];
    struct breaker *own = &line->breakers[circuits[verb]];
    if (now_ms >= line->deadline_ms || now_ms < all->retry_ms || now_ms < own->retry_ms)
        return false;
    if (all->retry_ms > 0)
        all->retry_ms = now_ms + line->options->timeout_ms;
    return true;
}

static void open_breaker(struct line *line, enum circuit circuit, const struct kiln_error *problem)
{
    struct breaker *breaker = &line->breakers[circuit];
    if (!text_equals(breaker->problem.message, problem->message))
        log_line("remote %s: %s", line->options->public_url, problem->message);
    *breaker = (struct breaker){clock_monotonic_ms() + line->options->retry_ms, *problem};
}

static void close_breaker(struct line *line, enum circuit circuit)
{
    if (line->breakers[circuit].retry_ms > 0)
        log_line("remote %s works again", line->options->public_url);
    line->breakers[circuit] = (struct breaker){0};
}

static void record(struct line *line, const struct exchange *exchange, enum result result)
{
    enum circuit circuit = result == RESULT_BROKEN ? CIRCUIT_ALL : circuits[exchange->verb];
    line->round_trips++;
    line->bytes_sent += (json_int_t)exchange->sent.size;
    line->bytes_received += (json_int_t)exchange->received.size;
    line->failures += result != RESULT_DONE;
    if (circuit != CIRCUIT_ALL)
        close_breaker(line, CIRCUIT_ALL);
    if (result == RESULT_DONE)
        close_breaker(line, circuit);
    else if (result == RESULT_TOO_LARGE)
        log_line("remote %s: %s", line->options->public_url, exchange->error.message);
    else
        open_breaker(line, circuit, &exchange->error);
}

bool line_insist(struct line *line, struct exchange *exchange)
{
    pthread_mutex_lock(&line->lock);
    CURL *connection = line->spare_count > 0 ? line->spares[--line->spare_count] : NULL;
    pthread_mutex_unlock(&line->lock);

    enum result result = line->options->backend->exchange(&connection, line->options, exchange);

    pthread_mutex_lock(&line->lock);
    record(line, exchange, result);
    bool kept = result == RESULT_DONE && line->spare_count < MAX_SPARE_CONNECTIONS;
    if (kept)
        line->spares[line->spare_count++] = connection;
    pthread_mutex_unlock(&line->lock);
    if (!kept)
        libcurl.easy_cleanup(connection);
    if (result == RESULT_DONE)
        return true;
    free(exchange->received.data);
    exchange->received = (struct blob){0};
    return false;
}

bool line_exchange(struct line *line, struct exchange *exchange)
{
    pthread_mutex_lock(&line->lock);
    bool admitted = admit(line, exchange->verb);
    pthread_mutex_unlock(&line->lock);
    return admitted && line_insist(line, exchange);
}

void line_give_up_at(struct line *line, int64_t deadline_ms)
{
    pthread_mutex_lock(&line->lock);
    line->deadline_ms = deadline_ms;
    pthread_mutex_unlock(&line->lock);
}

void line_describe(struct line *line, json_t *fields)
{
    static const char *const states[] = {"down", "writes_denied", "leases_denied", "ok"};
    pthread_mutex_lock(&line->lock);
    size_t open = 0;
    while (open < CIRCUIT_COUNT && line->breakers[open].retry_ms == 0)
        open++;
    json_t *problem =
        open < CIRCUIT_COUNT ? text_to_json(line->breakers[open].problem.message) : json_null();
    json_object_update_new(
        fields, json_pack("{s:s, s:o, s:I, s:I, s:I, s:I}", "state", states[open], "problem",
                          problem, "failures", line->failures, "round_trips", line->round_trips,
                          "bytes_received", line->bytes_received, "bytes_sent", line->bytes_sent));
    pthread_mutex_unlock(&line->lock);
}
