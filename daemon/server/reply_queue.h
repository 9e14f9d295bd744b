/* The replies on their way to one client. They are shared, never copied. On the loop. */
#pragma once

#include "daemon/runtime/reply.h"

#include <uv.h>

/* Zero it, and set the first two members. */
struct reply_queue {
    uv_stream_t *stream;
    void (*on_written)(uv_stream_t *stream, bool ok); /* After a write that had to wait. */
    struct outgoing *queue;
    size_t count; /* Not yet wholly written. */
    size_t bytes; /* Of those. */
    size_t writing;
    uv_write_t request;
};

void reply_queue_add(struct reply_queue *reply_queue, uint64_t id, struct reply *reply);

/* Writes what the socket takes now, and the rest when it can. False if the client is gone. */
bool reply_queue_flush(struct reply_queue *reply_queue);

/* Sends a pulse, unless the client has yet to read what would tell it as much. */
void reply_queue_pulse(struct reply_queue *reply_queue);

/* Once the stream is closed. */
void reply_queue_clear(struct reply_queue *reply_queue);
