/*
 * A bare TCP or TLS connection, made by libcurl. hiredis's own connections put no bound on a name
 * look-up or on an answer that trickles in, and before version 1.0 have no TLS. Calls block.
 */
#pragma once

#include "cache/remote/libcurl.h"

struct stream {
    CURL *handle;
    int64_t deadline_ms; /* Monotonic. No call outlasts it. */
    struct kiln_error *error;
};

/* Replaces the handle, if there is one. The caller cleans up the new one, even after a failure. */
bool stream_connect(struct stream *stream, const struct remote_options *options);

/* Whether it is open, and the server has neither spoken nor hung up since its last answer. */
bool stream_is_quiet(const struct stream *stream);

bool stream_send(struct stream *stream, const char *data, size_t size);

/* Returns the number of bytes, which is 0 only after a failure. */
size_t stream_receive(struct stream *stream, char *buffer, size_t capacity);
