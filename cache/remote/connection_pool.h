/*
 * The pool to the server: its connections, and the circuit breakers that leave it alone for a while
 * after a failure. Thread-safe.
 */
#pragma once

#include "cache/remote/backend.h"

struct connection_pool;

struct connection_pool *connection_pool_new(const struct remote_options *options);
void connection_pool_free(struct connection_pool *pool);

/* Returns whether it was done, and at once if a breaker is open. If not, nothing is received. */
bool connection_pool_exchange(struct connection_pool *pool, struct exchange *exchange);

/* The same, whatever the breakers say. */
bool connection_pool_insist(struct connection_pool *pool, struct exchange *exchange);

/* From this monotonic time on, every exchange fails at once. */
void connection_pool_give_up_at(struct connection_pool *pool, int64_t deadline_ms);

/* Adds `state`, `problem`, `failures`, `round_trips`, `bytes_received` and `bytes_sent`. */
void connection_pool_describe(struct connection_pool *pool, json_t *fields);
