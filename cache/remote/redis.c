/* Redis and Valkey. hiredis writes the commands and reads the answers. */
#include "cache/remote/backend.h"
#include "cache/remote/stream.h"
#include "client/base/base.h"
#include "client/base/clock.h"

#include <hiredis/hiredis.h>

#define IF_HELD_BY_CALLER "if redis.call('GET', KEYS[1]) == ARGV[1] then "

/* Each runs as one step, so a lease that has passed to another is never touched. */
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
    /* No answer of ours is an array, for which hiredis would allocate whatever length it claims. */
    if (*total == 0 && !strchr("$+-:", buffer[0]))
        return error_set(stream->error, KILN_IO_ERROR, "it does not answer as Redis does");
    *total += size;
    redisReaderFeed(reader, buffer, size);
    return *total <= BACKEND_MAX_VALUE_BYTES || libcurl_check(CURLE_WRITE_ERROR, stream->error);
}

static redisReply *read_reply(struct stream *stream)
{
    redisReader *reader = must(redisReaderCreate());
    void *reply = NULL;
    size_t total = 0;
    bool well = true;
    while (!reply && well)
        well = feed(stream, reader, &total) &&
               (redisReaderGetReply(reader, &reply) == REDIS_OK ||
                error_set(stream->error, KILN_IO_ERROR, "it does not answer as Redis does"));
    redisReaderFree(reader);
    return reply;
}

/* The format is hiredis's, in which each argument stays one word. NULL if there was no answer. */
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

/* Frees the reply. Only an error's code is quoted, since the rest may repeat a password. */
static bool agrees(struct stream *stream, redisReply *reply, const char *what, const char *variable)
{
    bool agreed = reply && reply->type != REDIS_REPLY_ERROR;
    if (reply && !agreed)
        error_set(stream->error, KILN_IO_ERROR, "it refuses the %s (%.*s); check %s", what,
                  (int)strcspn(reply->str, " "), reply->str, variable);
    freeReplyObject(reply);
    return agreed;
}

static bool log_in(struct stream *stream, const struct remote_options *options)
{
    if (!options->password)
        return true;
    redisReply *reply = options->user ? ask(stream, "AUTH %s %s", options->user, options->password)
                                      : ask(stream, "AUTH %s", options->password);
    return agrees(stream, reply, "credentials", "KILN_REMOTE_PASSWORD");
}

static bool open_session(struct stream *stream, const struct remote_options *options)
{
    return stream_connect(stream, options) && log_in(stream, options) &&
           (!options->database ||
            agrees(stream, ask(stream, "SELECT %s", options->database), "database", "KILN_REMOTE"));
}

static redisReply *ask_for(struct stream *stream, const struct exchange *exchange, int64_t lease_ms)
{
    const struct blob *sent = &exchange->sent;
    if (exchange->verb == VERB_GET)
        return ask(stream, "GET %s", exchange->name);
    if (exchange->verb == VERB_PUT)
        return ask(stream, "SET %s %b", exchange->name, sent->data, sent->size);
    return ask(stream, "EVAL %s 1 %s %b %d", lease_scripts[exchange->verb], exchange->name,
               sent->data, sent->size, (int)lease_ms);
}

static enum result read_result(const redisReply *reply, struct exchange *exchange)
{
    if (!reply)
        return RESULT_BROKEN;
    if (reply->type == REDIS_REPLY_STRING)
        exchange->received = (struct blob){must_copy_bytes(reply->str, reply->len), reply->len};
    if (reply->type != REDIS_REPLY_ERROR)
        return RESULT_DONE;
    error_set(&exchange->error, KILN_IO_ERROR, "it answers: %.200s", reply->str);
    return RESULT_DENIED;
}

static enum result exchange_redis(CURL **connection, const struct remote_options *options,
                                  struct exchange *exchange)
{
    struct stream stream = {*connection, clock_monotonic_ms() + options->timeout_ms,
                            &exchange->error};
    bool connected = stream_is_quiet(&stream) || open_session(&stream, options);
    *connection = stream.handle;
    redisReply *reply = connected ? ask_for(&stream, exchange, options->lease_ms) : NULL;
    enum result result = read_result(reply, exchange);
    freeReplyObject(reply);
    return result;
}

const struct backend backend_redis = {.has_leases = true, .exchange = exchange_redis};
