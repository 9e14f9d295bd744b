/*
 * The line to the server: its connections, and the circuit breakers that leave it alone for a while
 * after a failure. Thread-safe.
 */
#ifndef KILN_CACHE_REMOTE_LINE_H
#define KILN_CACHE_REMOTE_LINE_H

#include "cache/remote/backend.h"

struct line;

struct line *line_new(const struct remote_options *options);
void line_free(struct line *line);

/* Returns whether it was done, and at once if a breaker is open. If not, nothing is received. */
bool line_exchange(struct line *line, struct exchange *exchange);

/* The same, whatever the breakers say. */
bool line_insist(struct line *line, struct exchange *exchange);

/* From this monotonic time on, every exchange fails at once. */
void line_give_up_at(struct line *line, int64_t deadline_ms);

/* Adds `state`, `problem`, `failures`, `round_trips`, `bytes_received` and `bytes_sent`. */
void line_describe(struct line *line, json_t *fields);

#endif
