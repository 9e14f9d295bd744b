/* One pipelined connection to the daemon. A channel keeps each request until its reply comes, so
 * that it can reconnect and ask again. It belongs to one thread at a time. */
#pragma once

#include "client/connection/settings.h"
#include "client/protocol/wire.h"

enum channel_mode {
    CHANNEL_WAITS,  /* channel_take() waits for a reply. */
    CHANNEL_POLLED, /* channel_take() returns at once, and the caller polls channel_fd(). */
};

struct channel;

/* The settings must outlive the channel. Returns NULL, with errno set, on failure. */
struct channel *channel_new(const struct settings *settings, enum channel_mode mode);
void channel_free(struct channel *channel); /* Accepts NULL. */

/* Returns a descriptor that is readable when a polled channel has work to do. */
int channel_fd(const struct channel *channel);

/* Copies a request and gives it an id, but does not send it yet. */
bool channel_add(struct channel *channel, const struct wire_frame *request, void *tag,
                 struct kiln_error *error);

/* Connects if need be, and sends what the socket takes now. */
bool channel_send(struct channel *channel, struct kiln_error *error);

/* Sends, and takes one reply. *result is NULL if no reply is owed, or if a polled channel has none
 * ready. When this or channel_send() fails, all requests are dropped and the channel is as new. */
bool channel_take(struct channel *channel, struct kiln_result **result, void **tag,
                  struct kiln_error *error);
