/* Claims, renews and releases leases. remote.h says what they are for. */
#include "cache/remote/state.h"

#include <openssl/rand.h>
#include <utlist.h>

enum { RENEWALS_PER_TERM = 3 };

struct lease {
    struct remote *remote;
    struct value_name name;
    struct digest_hex token;
    int64_t renew_ms;
    struct lease *prev, *next;
};

/* Returns who holds the lease, as far as the answer tells. */
static struct claim send_verb(struct lease *lease, enum verb verb)
{
    struct exchange exchange = {.verb = verb, .name = lease->name};
    if (verb != VERB_GET)
        exchange.sent = (struct blob){lease->token.text, DIGEST_HEX_LENGTH};
    if (lease->remote->options->transport->has_leases)
        remote_exchange(lease->remote, &exchange);
    AUTO_FREE char *token = exchange.received.text;
    struct claim claim = {0};
    claim.taken = digest_from_hex(token, &claim.holder);
    return claim;
}

static void schedule_renewal(struct remote *remote, struct lease *lease)
{
    lease->renew_ms = clock_monotonic_ms() + remote->options->lease_ms / RENEWALS_PER_TERM;
    DL_APPEND(remote->leases, lease);
}

/* Sends a copy of the lease, since its holder may free it while the lock is released. */
static void renew(struct remote *remote, struct lease *lease)
{
    struct lease copy = *lease;
    DL_DELETE(remote->leases, lease);
    schedule_renewal(remote, lease);
    pthread_mutex_unlock(&remote->lock);
    send_verb(&copy, VERB_RENEW);
    pthread_mutex_lock(&remote->lock);
}

static void wait_until(struct remote *remote, int64_t due_ms)
{
    struct timespec due = {due_ms / 1000, due_ms % 1000 * 1000000};
    pthread_cond_clockwait(&remote->wake_renewer, &remote->lock, CLOCK_MONOTONIC, &due);
}

void *lease_renew_until_closed(void *argument)
{
    struct remote *remote = argument;
    pthread_mutex_lock(&remote->lock);
    while (!remote->is_closing) {
        if (!remote->leases)
            pthread_cond_wait(&remote->wake_renewer, &remote->lock);
        else if (clock_monotonic_ms() < remote->leases->renew_ms)
            wait_until(remote, remote->leases->renew_ms);
        else
            renew(remote, remote->leases);
    }
    pthread_mutex_unlock(&remote->lock);
    return NULL;
}

struct claim lease_inspect(struct remote *remote, const struct digest *work)
{
    return send_verb(&(struct lease){remote, .name = value_name("lease", work)}, VERB_GET);
}

static struct lease *hold(struct remote *remote, const struct lease *won)
{
    struct lease *lease = must_alloc(sizeof *lease);
    *lease = *won;
    remote->counters.leases_won++;
    pthread_mutex_lock(&remote->lock);
    schedule_renewal(remote, lease);
    pthread_cond_signal(&remote->wake_renewer);
    pthread_mutex_unlock(&remote->lock);
    return lease;
}

struct claim lease_claim(struct remote *remote, const struct digest *work)
{
    struct digest token;
    if (RAND_bytes(token.bytes, DIGEST_BYTES) != 1)
        return (struct claim){0};
    struct lease wanted = {remote, value_name("lease", work), .token = digest_to_hex(&token)};
    struct claim claim = send_verb(&wanted, remote->options->read_only ? VERB_GET : VERB_CLAIM);
    if (claim.taken && digest_equals(&claim.holder, &token))
        return (struct claim){.lease = hold(remote, &wanted)};
    remote->counters.lease_waits += claim.taken;
    return claim;
}

void lease_release(struct lease *lease)
{
    if (!lease)
        return;
    pthread_mutex_lock(&lease->remote->lock);
    DL_DELETE(lease->remote->leases, lease);
    pthread_mutex_unlock(&lease->remote->lock);
    send_verb(lease, VERB_RELEASE);
    free(lease);
}
