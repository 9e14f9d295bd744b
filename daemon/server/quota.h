/*
 * What all clients together may have of the daemon. docs/security.md has the figures. On the loop.
 */
#pragma once

#include "client/kiln.h"

#include <stdint.h>

/* Memory that is held for one connection until its client goes on sending, or reading. */
struct holding {
    void (*on_evicted)(void *owner, const struct kiln_error *why); /* It must let go of it. */
    void *owner;
    size_t bytes;
    int64_t moved_ms;
    struct holding *prev, *next;
};

struct holdings {
    struct holding *list; /* The one that has stood still longest is first. */
    size_t bytes;
};

struct quota {
    size_t connections;
    size_t max_connections;
    size_t request_bytes; /* Of requests that have yet to be answered. */
    struct holdings unfinished_frames;
    struct holdings unread_replies;
};

void quota_init(struct quota *quota, int64_t workers);

/* These fail with `busy`. The caller keeps the counts. */
bool quota_allows_connections(const struct quota *quota, struct kiln_error *error);
bool quota_allows_request(const struct quota *quota, size_t bytes, struct kiln_error *error);

/* `moved` says that the client has just made progress. With 0 bytes, the holding ends. */
void holding_set(struct holdings *holdings, struct holding *holding, size_t bytes, bool moved);

/* Evicts those who have stood still longest, until the rest fit. */
void quota_enforce(struct quota *quota);
