/* Keeps connections to the server open between exchanges. After a failure, a circuit breaker makes
 * exchanges fail at once for a while, so that a bad server costs little. Thread-safe. */
#pragma once

#include "cache/remote/transport.h"

/* The remote's counters. The pool, the leases and the remote itself each add to some of them. */
struct remote_counters {
    _Atomic int64_t failures, round_trips, bytes_received, bytes_sent;
    _Atomic int64_t leases_won, lease_waits;
    _Atomic int64_t hits, refused, writes, pending_writes, lost_writes;
};

/* Names a value on the server. `kind` is "index", "entry", "system" or "lease". */
struct value_name value_name(const char *kind, const struct digest *digest);

struct connection_pool;

/* The options and the counters must outlive the pool. */
struct connection_pool *connection_pool_new(const struct remote_options *options,
                                            struct remote_counters *counters);
void connection_pool_free(struct connection_pool *pool);

/* Waits for the network, and returns whether the exchange was done. If not, nothing is received. */
bool connection_pool_exchange(struct connection_pool *pool, struct exchange *exchange);

/* From this monotonic time on, every exchange but a probe fails at once. */
void connection_pool_give_up_at(struct connection_pool *pool, int64_t deadline_ms);

/* Returns the state as `kiln stats` spells it. Unless that is "ok", it fills in the problem. */
const char *connection_pool_state(struct connection_pool *pool, struct kiln_error *problem);
