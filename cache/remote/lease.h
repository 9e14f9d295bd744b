/* A lease lets one machine compile a kernel while the others wait for its result. A background
 * thread renews each lease that is held, so a lease expires only when its holder is gone. Losing a
 * lease costs no more than a second compile. Thread-safe; calls wait for the network. */
#pragma once

#include "cache/keys/digest.h"
#include "cache/remote/options.h"

struct connection_pool;
struct remote_counters;
struct leases;
struct lease;

/* The arguments must outlive the result. Release every lease before leases_free(). */
struct leases *leases_new(const struct remote_options *options, struct connection_pool *pool,
                          struct remote_counters *counters);
void leases_free(struct leases *leases);

/* Who holds a lease. A claim is all zeros if nobody does, or if the remote cannot tell. */
struct claim {
    struct lease *lease;  /* If this is set, the caller has won the lease and must release it. */
    bool taken;           /* Someone else holds the lease. */
    struct digest holder; /* That holder's random token. */
};

/* Tries to take the lease on `work`. A read-only machine never wins, but learns who did. */
struct claim lease_claim(struct leases *leases, const struct digest *work);

/* Finds out who holds the lease on `work`, without trying to take it. */
struct claim lease_inspect(struct leases *leases, const struct digest *work);

void lease_release(struct lease *lease); /* Accepts NULL. */
