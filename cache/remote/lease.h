/*
 * Leases, by which one machine compiles while others wait. A held lease is renewed in the
 * background, so it expires only when its holder is gone. Losing one costs a second compile and no
 * more. Thread-safe; calls wait for the network.
 */
#pragma once

#include "cache/keys/digest.h"
#include "cache/remote/options.h"

struct connection_pool;
struct leases;
struct lease;

/* Both must outlast them. Free them once all are released. */
struct leases *leases_new(const struct remote_options *options, struct connection_pool *pool);
void leases_free(struct leases *leases);

/* With neither, nobody is at the work, or the remote cannot tell. */
struct claim {
    struct lease *lease; /* The caller has won it, and must release it. */
    bool taken;
    struct digest holder; /* If it is taken. It differs from one holder to the next. */
};

/* A machine that is read-only wins none, but still learns who did. */
struct claim lease_claim(struct leases *leases, const struct digest *work);

/* Only looks. */
struct claim lease_inspect(struct leases *leases, const struct digest *work);

void lease_release(struct lease *lease); /* Accepts NULL. */

/* Adds `leases_won` and `lease_waits`. Never blocks. */
void leases_describe(const struct leases *leases, json_t *fields);
