/* The replies on their way to one client. They are shared, never copied. On the loop. */
#ifndef KILN_DAEMON_OUTFLOW_H
#define KILN_DAEMON_OUTFLOW_H

#include "daemon/reply.h"

#include <uv.h>

/* Zero it, and set the first two members. */
struct outflow {
    uv_stream_t *stream;
    void (*on_written)(uv_stream_t *stream, bool ok); /* After a write that had to wait. */
    struct outgoing *queue;
    size_t count; /* Not yet wholly written. */
    size_t bytes; /* Of those. */
    size_t writing;
    uv_write_t request;
};

void outflow_add(struct outflow *outflow, uint64_t id, struct reply *reply);

/* Writes what the socket takes now, and the rest when it can. False if the client is gone. */
bool outflow_flush(struct outflow *outflow);

/* Sends a pulse, unless the client has yet to read what would tell it as much. */
void outflow_pulse(struct outflow *outflow);

/* Once the stream is closed. */
void outflow_clear(struct outflow *outflow);

#endif
