/* The transport for Redis and Valkey. hiredis formats the commands and parses the answers, but
 * libcurl makes the connection. hiredis's own connections put no time limit on a name look-up or on
 * an answer that trickles in, and before version 1.0 they have no TLS. */
#include "cache/remote/transport.h"

#include <hiredis/hiredis.h>
#include <poll.h>

/* ---- A bare TCP or TLS connection ---- */

struct stream {
    CURL *handle;
    const struct remote_options *options;
    int64_t deadline_ms; /* No call waits past this monotonic time. */
    struct kiln_error *error;
};

static bool stream_connect(struct stream *stream)
{
    libcurl.easy_cleanup(stream->handle);
    stream->handle = must(libcurl.easy_init());
    libcurl_prepare(stream->handle, stream->options, stream->options->address);
    libcurl.easy_setopt(stream->handle, CURLOPT_CONNECT_ONLY, 1L);
    libcurl.easy_setopt(stream->handle, CURLOPT_SSL_ENABLE_ALPN, 0L);
    libcurl.easy_setopt(stream->handle, CURLOPT_PROXY, "");
    return libcurl_check_transfer(libcurl.easy_perform(stream->handle), stream->options,
                                  stream->error);
}

static curl_socket_t socket_of(const struct stream *stream)
{
    curl_socket_t fd = CURL_SOCKET_BAD;
    if (stream->handle)
        libcurl.easy_getinfo(stream->handle, CURLINFO_ACTIVESOCKET, &fd);
    return fd;
}

/* A connection can be reused if the server has neither spoken nor hung up since its last answer. */
static bool stream_is_reusable(const struct stream *stream)
{
    struct pollfd readable = {.fd = socket_of(stream), .events = POLLIN};
    return readable.fd != CURL_SOCKET_BAD && poll(&readable, 1, 0) == 0;
}

/* Checks the outcome of a send or receive. If no bytes could move, it waits until some can. */
static bool proceed(struct stream *stream, CURLcode code, short event)
{
    int64_t left_ms = stream->deadline_ms - clock_monotonic_ms();
    if (left_ms <= 0)
        return libcurl_check(CURLE_OPERATION_TIMEDOUT, stream->error);
    if (code != CURLE_AGAIN)
        return libcurl_check_transfer(code, stream->options, stream->error);
    poll(&(struct pollfd){.fd = socket_of(stream), .events = event}, 1, (int)left_ms);
    return true;
}

static bool stream_send(struct stream *stream, const char *data, size_t size)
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

/* Returns the number of bytes, which is 0 only after a failure. */
static size_t stream_receive(struct stream *stream, char *buffer, size_t capacity)
{
    size_t size = 0;
    while (size == 0) {
        CURLcode code = libcurl.easy_recv(stream->handle, buffer, capacity, &size);
        if (!proceed(stream, code == CURLE_OK && size == 0 ? CURLE_GOT_NOTHING : code, POLLIN))
            return 0;
    }
    return size;
}

/* ---- Commands ---- */

#define IF_HELD_BY_CALLER "if redis.call('GET', KEYS[1]) == ARGV[1] then "

/* Redis runs a script atomically, so these never touch a lease that has a new holder. */
static const char *const lease_scripts[VERB_COUNT] = {
    [VERB_CLAIM] = "redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) "
                   "return redis.call('GET', KEYS[1])",
    [VERB_RENEW] = IF_HELD_BY_CALLER "redis.call('PEXPIRE', KEYS[1], ARGV[2]) end",
    [VERB_RELEASE] = IF_HELD_BY_CALLER "redis.call('DEL', KEYS[1]) end",
};

static bool feed(struct stream *stream, redisReader *reader, size_t *total)
{
    char buffer[16 << 10];
    size_t size = stream_receive(stream, buffer, sizeof buffer);
    if (size == 0)
        return false;
    /* Kiln never asks for an array, and hiredis would allocate whatever length one claims. */
    if (*total == 0 && !strchr("$+-:", buffer[0]))
        return error_set(stream->error, KILN_IO_ERROR, "it does not answer as Redis does");
    *total += size;
    redisReaderFeed(reader, buffer, size);
    return *total <= TRANSPORT_MAX_VALUE_BYTES || libcurl_check(CURLE_WRITE_ERROR, stream->error);
}

static redisReply *read_reply(struct stream *stream)
{
    redisReader *reader = must(redisReaderCreate());
    void *reply = NULL;
    size_t total = 0;
    bool is_sound = true;
    while (!reply && is_sound)
        is_sound = feed(stream, reader, &total) &&
                   (redisReaderGetReply(reader, &reply) == REDIS_OK ||
                    error_set(stream->error, KILN_IO_ERROR, "it does not answer as Redis does"));
    redisReaderFree(reader);
    return reply;
}

/* Sends a command, in hiredis's format, and returns the reply. Returns NULL if there was none. */
static redisReply *ask(struct stream *stream, const char *format, ...)
{
    char *command = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = redisvFormatCommand(&command, format, arguments);
    va_end(arguments);
    bool sent = stream_send(stream, must(command), (size_t)size);
    redisFreeCommand(command);
    return sent ? read_reply(stream) : NULL;
}

/* Checks and frees a reply. Only an error's code is quoted: the rest may repeat a password. */
static bool check_reply(struct stream *stream, redisReply *reply, const char *what,
                        const char *variable)
{
    bool accepted = reply && reply->type != REDIS_REPLY_ERROR;
    if (reply && !accepted)
        error_set(stream->error, KILN_IO_ERROR, "it refuses the %s (%.*s); check %s", what,
                  (int)strcspn(reply->str, " "), reply->str, variable);
    freeReplyObject(reply);
    return accepted;
}

/* A user with no password logs in too, or the commands would run as Redis's default user. */
static bool log_in(struct stream *stream)
{
    const char *user = stream->options->user;
    const char *password = stream->options->password;
    if (!user && !password)
        return true;
    redisReply *reply = user ? ask(stream, "AUTH %s %s", user, password ? password : "")
                             : ask(stream, "AUTH %s", password);
    return check_reply(stream, reply, "credentials", "KILN_REMOTE_PASSWORD");
}

static bool open_session(struct stream *stream)
{
    const char *database = stream->options->database;
    return stream_connect(stream) && log_in(stream) &&
           (!database ||
            check_reply(stream, ask(stream, "SELECT %s", database), "database", "KILN_REMOTE"));
}

static redisReply *ask_for(struct stream *stream, const struct exchange *exchange, int64_t lease_ms)
{
    const struct blob *sent = &exchange->sent;
    if (exchange->verb == VERB_GET)
        return ask(stream, "GET %s", exchange->name.text);
    if (exchange->verb == VERB_PUT)
        return ask(stream, "SET %s %b", exchange->name.text, sent->data, sent->size);
    return ask(stream, "EVAL %s 1 %s %b %d", lease_scripts[exchange->verb], exchange->name.text,
               sent->data, sent->size, (int)lease_ms);
}

static enum exchange_status read_result(const redisReply *reply, struct exchange *exchange)
{
    if (!reply)
        return EXCHANGE_BROKEN;
    if (reply->type == REDIS_REPLY_STRING)
        buffer_add(&exchange->received, reply->str, reply->len);
    if (reply->type != REDIS_REPLY_ERROR)
        return EXCHANGE_DONE;
    error_set(&exchange->error, KILN_IO_ERROR, "it answers: %.200s", reply->str);
    return EXCHANGE_DENIED;
}

static enum exchange_status exchange_redis(CURL **connection, const struct remote_options *options,
                                           struct exchange *exchange)
{
    struct stream stream = {*connection, options, clock_monotonic_ms() + options->timeout_ms,
                            &exchange->error};
    bool connected = stream_is_reusable(&stream) || open_session(&stream);
    *connection = stream.handle;
    redisReply *reply = connected ? ask_for(&stream, exchange, options->lease_ms) : NULL;
    enum exchange_status result = read_result(reply, exchange);
    freeReplyObject(reply);
    return result;
}

const struct transport transport_redis = {.has_leases = true, .exchange = exchange_redis};
