/* The state of a remote, which only the files of this folder see. remote.c keeps the connections,
 * entries.c reads and writes entries, and lease.c holds leases. */
#pragma once

#include "cache/remote/remote.h"
#include "cache/remote/thread_pool.h"
#include "cache/remote/transport.h"

#include <pthread.h>

enum { MAX_SPARE_CONNECTIONS = 8, INDEX_LOCKS = 16 };

/* A circuit is a group of verbs with one breaker, which opens when one of them fails. They then
 * fail at once for a while, so that a bad server costs little. Writes and leases have circuits of
 * their own, so a server that denies them is still read. */
enum circuit { CIRCUIT_ALL, CIRCUIT_WRITES, CIRCUIT_LEASES, CIRCUIT_COUNT };

struct breaker {
    int64_t retry_ms; /* The monotonic time of the next try, or 0 while the breaker is closed. */
    struct kiln_error problem;
};

struct remote_counters {
    _Atomic int64_t failures, round_trips, bytes_received, bytes_sent;
    _Atomic int64_t leases_won, lease_waits;
    _Atomic int64_t hits, refused, writes, pending_writes, lost_writes;
};

struct remote {
    const struct remote_options *options;
    struct remote_counters counters;
    _Atomic int64_t deadline_ms;   /* From then on, every exchange but a probe fails at once. */
    _Atomic int64_t pending_bytes; /* The memory that queued uploads hold. */
    struct thread_pool *writers;
    pthread_mutex_t index_locks[INDEX_LOCKS]; /* These keep two writers from losing a row. */
    pthread_t renewer;

    pthread_mutex_t lock; /* Guards what follows, and is never held across an exchange. */
    CURL *spares[MAX_SPARE_CONNECTIONS];
    size_t spare_count;
    struct breaker breakers[CIRCUIT_COUNT];
    struct lease *leases; /* The leases that are held. The next to be renewed comes first. */
    bool is_closing;
    pthread_cond_t wake_renewer;
};

/* Names a value on the server. `kind` is "index", "entry", "system" or "lease". */
struct value_name value_name(const char *kind, const struct digest *digest);

/* Waits for the network, and returns whether the exchange was done. If not, nothing is received. */
bool remote_exchange(struct remote *remote, struct exchange *exchange);

/* This is the body of the thread `renewer`. Its argument is the remote. */
void *lease_renew_until_closed(void *argument);
