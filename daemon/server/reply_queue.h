/* The replies on their way to one client. They are shared, never copied. For the event loop. */
#pragma once

#include "daemon/runtime/reply.h"

#include <uv.h>

/* Set the first two members, and leave the rest as zeros. */
struct reply_queue {
    uv_stream_t *stream;
    void (*on_written)(uv_stream_t *stream, bool ok); /* Called after a write that had to wait. */
    struct outgoing *queue;
    size_t count; /* How many replies are not yet wholly written. */
    size_t bytes; /* The size of those replies. */
    size_t writing;
    uv_write_t request;
};

void reply_queue_add(struct reply_queue *replies, uint64_t id, struct reply *reply);

/* Writes what the socket takes now, and the rest when it can. Fails if the client has gone. */
bool reply_queue_flush(struct reply_queue *replies);

/* Sends a pulse, unless a reply is still waiting to be read, which shows life just as well. */
void reply_queue_pulse(struct reply_queue *replies);

/* Drops what is left. Call it once the stream is closed. */
void reply_queue_clear(struct reply_queue *replies);
