/*
 * One compile's dealings with other machines: it takes their entry, waits for their compile, or
 * does the work for all of them. It belongs to one thread at a time, and calls wait for the
 * network.
 */
#ifndef KILN_DAEMON_FLEET_H
#define KILN_DAEMON_FLEET_H

#include "daemon/compile/compile.h"
#include "daemon/compile/findings.h"

struct fleet {
    struct remote *remote; /* NULL if the work is this machine's alone. */
    struct cache *cache;
    struct task *task;
    const struct lookup *lookup;
    struct outcome *outcome; /* Gets what another machine made, as does the local cache. */

    json_t *systems; /* The system facts that were fetched, by digest. */
    int64_t fetched_ms;
    struct claim claim;
    int holders; /* How many machines it has waited for. */
};

/* These three never block. What it is given must outlast it. */
void fleet_init(struct fleet *fleet, const struct server *server, struct task *task,
                const struct lookup *lookup, struct outcome *outcome);
void fleet_clear(struct fleet *fleet);

/* Shares an outcome that was compiled here, if it can be shared, and lets other machines go on. */
void fleet_publish(struct fleet *fleet, const struct findings *findings);

/* The task's `consult`: a first look at the remote, and later a look at the lease it waits for. */
enum readiness fleet_consult(struct fleet *fleet);

/*
 * Returns whether to compile. If not, there is an outcome, or the task consults again. Call it with
 * a worker at hand, so that no machine holds more leases than it can work on.
 */
bool fleet_claim(struct fleet *fleet);

/* When the time is up: whether a machine that the task gave up waiting for has finished since. */
bool fleet_rescue(struct fleet *fleet);

/* Copies a local hit to a remote that lacks it. It reads the store, but not the network. */
void fleet_offer(struct remote *remote, struct cache *cache, struct entry *entry);

#endif
