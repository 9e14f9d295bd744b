/*
 * One pipelined connection to the daemon. It keeps each request until its reply comes, so that it
 * can reconnect and ask again. A channel belongs to one thread at a time.
 */
#pragma once

#include "client/connection/settings.h"
#include "client/protocol/wire.h"

struct channel;

/* The settings must outlive it. `epoll_fd`, unless it is -1, is kept watching the socket. */
struct channel *channel_new(const struct settings *settings, int epoll_fd);
void channel_free(struct channel *channel); /* Accepts NULL. */

/* Copies the request, whose id is the channel's to choose. Nothing is sent yet. */
bool channel_add(struct channel *channel, const struct wire_frame *request, void *tag,
                 struct kiln_error *error);

/* Connects if need be, and sends what the socket takes now. */
bool channel_send(struct channel *channel, struct kiln_error *error);

/*
 * Sends, and takes one reply. *result is NULL if none is owed, or if none is ready and `wait` is
 * false. When this or channel_send() fails, all requests are dropped and the channel is as new.
 */
bool channel_take(struct channel *channel, bool wait, struct kiln_result **result, void **tag,
                  struct kiln_error *error);
