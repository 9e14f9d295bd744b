/* What the parts of the daemon share. A member is the event loop's unless it says otherwise. */
#pragma once

#include "daemon/runtime/context.h"
#include "daemon/runtime/reply.h"

enum stop_kind {
    STOP_SOON,
    STOP_FOR_SUCCESSOR, /* Another daemon takes the new requests, so the old ones get more time. */
};

struct daemon {
    const struct config *config; /* Any thread may use these three. */
    struct cache *cache;
    struct remote *remote; /* NULL if there is none. */

    struct scheduler *scheduler;
    struct memo *memo;
    struct stats stats;
    size_t ticket_bytes; /* The size of all frames that have yet to be answered. */
    bool is_stopping;
    bool is_outdated; /* Another Kiln has been installed over this one. */

    /* Takes no new requests, answers those in flight, and then ends the daemon. */
    void (*stop)(struct daemon *daemon, enum stop_kind kind, const char *why);
};

/* A frame from a client that has yet to be answered. The server makes one for each handler. */
struct ticket {
    struct daemon *daemon;
    struct context *context; /* Any thread may use these two. */
    struct wire_frame frame; /* A copy, with a NUL after its JSON and another after its data. */

    /* Borrows the reply, and frees the ticket. The reply may be NULL if the client has gone, or if
     * the daemon is stopping: the client then asks the next daemon. */
    void (*answer)(struct ticket *ticket, struct reply *reply);

    /* Sends the reply but keeps the ticket, so that its handler learns when the client goes. The
     * handler ends by calling `answer` with no reply. */
    void (*answer_early)(struct ticket *ticket, struct reply *reply);

    pid_t client; /* The process that sent the frame. */

    struct connection *connection;       /* NULL once the client has gone. */
    void (*on_abandoned)(void *handler); /* A handler sets this if it can cut its work short. */
    void *handler;
    struct ticket *prev, *next;
};
