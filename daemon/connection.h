/* One client's socket: frames in, replies out, and bounds on both. On the loop. */
#ifndef KILN_DAEMON_CONNECTION_H
#define KILN_DAEMON_CONNECTION_H

#include "daemon/server.h"

#include <uv.h>

void connection_accept(struct server *server, uv_stream_t *listener);

/* Reads no more, and closes each connection once it is answered, or at once if `now`. */
void connection_drain_all(struct server *server, bool now);

/* Shows each client that waits, and has asked to be shown, that the daemon is alive. */
void connection_pulse_all(struct server *server);

/* A frame that has yet to be answered. Its handler owns it, and ends it with ticket_answer(). */
struct ticket {
    struct server *server;
    struct context *context;       /* Any thread. It lasts until the answer. */
    struct connection *connection; /* NULL once the client has gone. */
    /* May be NULL. It is called when the client goes, in case the work can be cut short. */
    void (*on_abandoned)(struct ticket *ticket);
    uint64_t id;
    size_t bytes;
    struct ticket *prev, *next;
};

void ticket_open(struct ticket *ticket, struct connection *connection,
                 const struct wire_frame *frame);

/* Borrows the reply, which may be NULL if the client has gone. */
void ticket_answer(struct ticket *ticket, struct reply *reply);

#endif
