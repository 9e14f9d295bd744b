#include "cache/remote/stream.h"

#include "client/base/base.h"
#include "client/base/clock.h"

#include <poll.h>

bool stream_connect(struct stream *stream, const struct remote_options *options)
{
    libcurl.easy_cleanup(stream->handle);
    stream->handle = must(libcurl.easy_init());
    libcurl_prepare(stream->handle, options, options->address);
    libcurl.easy_setopt(stream->handle, CURLOPT_CONNECT_ONLY, 1L);
    libcurl.easy_setopt(stream->handle, CURLOPT_SSL_ENABLE_ALPN, 0L);
    libcurl.easy_setopt(stream->handle, CURLOPT_PROXY, "");
    return libcurl_check(libcurl.easy_perform(stream->handle), stream->error);
}

static curl_socket_t socket_of(const struct stream *stream)
{
    curl_socket_t fd = CURL_SOCKET_BAD;
    if (stream->handle)
        libcurl.easy_getinfo(stream->handle, CURLINFO_ACTIVESOCKET, &fd);
    return fd;
}

bool stream_is_quiet(const struct stream *stream)
{
    struct pollfd readable = {.fd = socket_of(stream), .events = POLLIN};
    return readable.fd != CURL_SOCKET_BAD && poll(&readable, 1, 0) == 0;
}

/*
 * After a try to move bytes: whether to go on. If none could move, it first waits until some can.
 */
static bool proceed(struct stream *stream, CURLcode code, short event)
{
    int64_t left_ms = stream->deadline_ms - clock_monotonic_ms();
    if (left_ms <= 0)
        return libcurl_check(CURLE_OPERATION_TIMEDOUT, stream->error);
    if (code != CURLE_AGAIN)
        return libcurl_check(code, stream->error);
    poll(&(struct pollfd){.fd = socket_of(stream), .events = event}, 1, (int)left_ms);
    return true;
}

bool stream_send(struct stream *stream, const char *data, size_t size)
{
    for (size_t offset = 0; offset < size;) {
        size_t sent = 0;
        CURLcode code = libcurl.easy_send(stream->handle, data + offset, size - offset, &sent);
        if (!proceed(stream, code, POLLOUT))
            return false;
        offset += sent;
    }
    return true;
}

size_t stream_receive(struct stream *stream, char *buffer, size_t capacity)
{
    size_t size = 0;
    while (size == 0) {
        CURLcode code = libcurl.easy_recv(stream->handle, buffer, capacity, &size);
        if (!proceed(stream, code == CURLE_OK && size == 0 ? CURLE_GOT_NOTHING : code, POLLIN))
            return 0;
    }
    return size;
}
