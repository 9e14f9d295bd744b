/* The clients' sockets: frames in, replies out, and limits on what one client and all clients
 * together may take of the daemon. docs/security.md has the figures. For the event loop. */
#pragma once

#include "daemon/runtime/daemon.h"

#include <uv.h>

/* The memory of one kind that is held for all connections until their clients send or read more. */
struct charges {
    struct charge *list; /* The one whose client has been still for longest comes first. */
    size_t bytes;
};

struct connections {
    struct daemon *daemon;
    struct contexts contexts;
    struct connection *list;
    size_t count;
    size_t max_count;
    int64_t active_ms; /* When a request last came or went. */
    struct charges unfinished_frames;
    struct charges unread_replies;
};

void connections_init(struct connections *connections, struct daemon *daemon);
void connections_accept(struct connections *connections, uv_stream_t *listener);

/* Closes the connections that have been still for longest, until the rest fit the limits. */
void connections_enforce_limits(struct connections *connections);

/* Reads no more, and closes each connection once it is answered, or at once if `now` is set. */
void connections_drain(struct connections *connections, bool now);

/* Closes the connections whose clients went away while they were not being read. */
void connections_close_abandoned(struct connections *connections);

/* Shows each client that is waiting, and has asked for pulses, that the daemon is alive. */
void connections_pulse(struct connections *connections);
