/* The daemon's life, and what its parts share. On the loop, unless a member says otherwise. */
#ifndef KILN_DAEMON_SERVER_H
#define KILN_DAEMON_SERVER_H

#include "cache/cache.h"
#include "cache/remote/remote.h"
#include "daemon/config.h"
#include "daemon/endpoint.h"
#include "daemon/quota.h"
#include "daemon/scratch.h"
#include "daemon/stats.h"

struct server {
    const struct config *config; /* Any thread. */
    struct cache *cache;         /* Any thread. */
    struct remote *remote;       /* Any thread. NULL if there is none. */
    struct contexts *contexts;
    struct memo *memo;
    struct jobs *jobs;
    struct connection *connections;
    struct scratch *scratch;
    struct quota quota;
    struct stats stats;
    int64_t active_ms; /* When a request last came or went. */
    bool stopping;
    bool outdated; /* Another Kiln has been installed in its place. */
};

/* Serves until it is stopped or idle. It releases the endpoint as soon as it means to leave. */
void server_run(const struct config *config, struct endpoint *endpoint, struct scratch *scratch);

/* Takes no new requests, answers those in flight, and makes server_run() return. */
void server_stop(struct server *server, const char *why);

#endif
