/* The clients' sockets: frames in, replies out, and limits on both. For the event loop. */
#pragma once

#include "daemon/runtime/daemon.h"
#include "daemon/server/quota.h"

#include <uv.h>

struct connections {
    struct daemon *daemon;
    struct contexts contexts;
    struct quota quota;
    struct connection *list;
    int64_t active_ms; /* When a request last came or went. */
};

void connections_accept(struct connections *connections, uv_stream_t *listener);

/* Reads no more, and closes each connection once it is answered, or at once if `now` is set. */
void connections_drain(struct connections *connections, bool now);

/* Shows each client that is waiting, and has asked for pulses, that the daemon is alive. */
void connections_pulse(struct connections *connections);
