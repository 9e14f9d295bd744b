/* Limits on what all clients together may take of the daemon. docs/security.md has the figures. A
 * quota belongs to the event loop. */
#pragma once

#include "client/base/base.h"

/* Memory that is charged to one connection until its client sends or reads more. */
struct charge {
    void (*on_evicted)(void *owner, const struct kiln_error *why); /* This must end the charge. */
    void *owner;
    size_t bytes;
    int64_t moved_ms;
    struct charge *prev, *next;
};

struct charges {
    struct charge *list; /* The one whose client has been still for longest comes first. */
    size_t bytes;
};

struct quota {
    size_t connections;
    size_t max_connections;
    size_t request_bytes; /* The size of all requests that have yet to be answered. */
    struct charges unfinished_frames;
    struct charges unread_replies;
};

void quota_init(struct quota *quota, int64_t workers);

/* These two fail with `busy`. The caller keeps the counts up to date. */
bool quota_allows_connections(const struct quota *quota, struct kiln_error *error);
bool quota_allows_request(const struct quota *quota, size_t bytes, struct kiln_error *error);

/* Sets the size of a charge; 0 bytes ends it. `moved` says that the client has just made
 * progress. */
void charge_set(struct charges *charges, struct charge *charge, size_t bytes, bool moved);

/* Evicts the connections that have been still for longest, until the rest fit the limits. */
void quota_enforce(struct quota *quota);
