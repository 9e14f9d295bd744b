#include "cache/remote/lease.h"

#include "cache/remote/connection_pool.h"
#include "client/base/clock.h"

#include <openssl/rand.h>
#include <pthread.h>
#include <utlist.h>

enum { RENEWALS_PER_TERM = 3 };

struct lease {
    struct leases *leases;
    struct value_name name;
    struct digest_hex token;
    int64_t renew_ms;
    struct lease *prev, *next;
};

struct leases {
    const struct remote_options *options;
    struct connection_pool *pool;
    struct remote_counters *counters;
    pthread_t renewer;
    pthread_mutex_t lock; /* Guards what follows. */
    pthread_cond_t changed;
    struct lease *held; /* The lease that is next to be renewed comes first. */
    bool closing;
};

/* Returns who holds the lease, as far as the answer tells. */
static struct claim send_verb(struct lease *lease, enum verb verb)
{
    struct exchange exchange = {.verb = verb, .name = lease->name};
    if (verb != VERB_GET)
        exchange.sent = (struct blob){lease->token.text, DIGEST_HEX_LENGTH};
    if (lease->leases->options->transport->has_leases)
        connection_pool_exchange(lease->leases->pool, &exchange);
    AUTO_FREE char *token = exchange.received.text;
    struct claim claim = {0};
    claim.taken = digest_from_hex(token, &claim.holder);
    return claim;
}

static void schedule_renewal(struct leases *leases, struct lease *lease)
{
    lease->renew_ms = clock_monotonic_ms() + leases->options->lease_ms / RENEWALS_PER_TERM;
    DL_APPEND(leases->held, lease);
}

/* Sends a copy of the lease, since its holder may free it while the lock is released. */
static void renew(struct leases *leases, struct lease *lease)
{
    struct lease copy = *lease;
    DL_DELETE(leases->held, lease);
    schedule_renewal(leases, lease);
    pthread_mutex_unlock(&leases->lock);
    send_verb(&copy, VERB_RENEW);
    pthread_mutex_lock(&leases->lock);
}

static void wait_until(struct leases *leases, int64_t due_ms)
{
    struct timespec due = {due_ms / 1000, due_ms % 1000 * 1000000};
    pthread_cond_clockwait(&leases->changed, &leases->lock, CLOCK_MONOTONIC, &due);
}

static void *renew_until_closed(void *argument)
{
    struct leases *leases = argument;
    pthread_mutex_lock(&leases->lock);
    while (!leases->closing) {
        if (!leases->held)
            pthread_cond_wait(&leases->changed, &leases->lock);
        else if (clock_monotonic_ms() < leases->held->renew_ms)
            wait_until(leases, leases->held->renew_ms);
        else
            renew(leases, leases->held);
    }
    pthread_mutex_unlock(&leases->lock);
    return NULL;
}

struct leases *leases_new(const struct remote_options *options, struct connection_pool *pool,
                          struct remote_counters *counters)
{
    struct leases *leases = must_alloc(sizeof *leases);
    *leases = (struct leases){.options = options, .pool = pool, .counters = counters};
    pthread_mutex_init(&leases->lock, NULL);
    pthread_cond_init(&leases->changed, NULL);
    must(pthread_create(&leases->renewer, NULL, renew_until_closed, leases) == 0 ? leases : NULL);
    return leases;
}

void leases_free(struct leases *leases)
{
    pthread_mutex_lock(&leases->lock);
    leases->closing = true;
    pthread_cond_signal(&leases->changed);
    pthread_mutex_unlock(&leases->lock);
    pthread_join(leases->renewer, NULL);
    pthread_cond_destroy(&leases->changed);
    pthread_mutex_destroy(&leases->lock);
    free(leases);
}

struct claim lease_inspect(struct leases *leases, const struct digest *work)
{
    return send_verb(&(struct lease){leases, .name = value_name("lease", work)}, VERB_GET);
}

static struct lease *hold(struct leases *leases, const struct lease *won)
{
    struct lease *lease = must_alloc(sizeof *lease);
    *lease = *won;
    leases->counters->leases_won++;
    pthread_mutex_lock(&leases->lock);
    schedule_renewal(leases, lease);
    pthread_cond_signal(&leases->changed);
    pthread_mutex_unlock(&leases->lock);
    return lease;
}

struct claim lease_claim(struct leases *leases, const struct digest *work)
{
    struct digest token;
    if (RAND_bytes(token.bytes, DIGEST_BYTES) != 1)
        return (struct claim){0};
    struct lease wanted = {leases, value_name("lease", work), .token = digest_to_hex(&token)};
    struct claim claim = send_verb(&wanted, leases->options->read_only ? VERB_GET : VERB_CLAIM);
    if (claim.taken && digest_equals(&claim.holder, &token))
        return (struct claim){.lease = hold(leases, &wanted)};
    leases->counters->lease_waits += claim.taken;
    return claim;
}

void lease_release(struct lease *lease)
{
    if (!lease)
        return;
    pthread_mutex_lock(&lease->leases->lock);
    DL_DELETE(lease->leases->held, lease);
    pthread_mutex_unlock(&lease->leases->lock);
    send_verb(lease, VERB_RELEASE);
    free(lease);
}
