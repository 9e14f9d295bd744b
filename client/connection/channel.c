#include "client/connection/channel.h"

#include "client/base/base.h"
#include "client/connection/dial.h"
#include "client/connection/outbox.h"
#include "client/connection/watchdog.h"
#include "client/protocol/result.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

/* A request that brings down every daemon it meets must not be sent for ever. */
enum { MAX_SILENT_CONNECTIONS = 10 };

struct channel {
    const struct settings *settings;
    int fd; /* -1 between connections. */
    int epoll_fd;
    uint32_t watched_events;
    int silent_connections; /* Made since the last reply. */
    struct outbox outbox;
    struct wire_reader replies;
    struct watchdog watchdog;
};

struct channel *channel_new(const struct settings *settings, int epoll_fd)
{
    struct channel *channel = malloc(sizeof *channel);
    if (!channel)
        return NULL;
    *channel = (struct channel){.settings = settings, .fd = -1, .epoll_fd = epoll_fd};
    if (watchdog_open(&channel->watchdog, epoll_fd))
        return channel;
    channel_free(channel);
    return NULL;
}

static void watch(struct channel *channel, uint32_t events)
{
    if (channel->epoll_fd < 0 || events == channel->watched_events)
        return;
    int change = channel->watched_events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    struct epoll_event event = {.events = events};
    epoll_ctl(channel->epoll_fd, events ? change : EPOLL_CTL_DEL, channel->fd, &event);
    channel->watched_events = events;
}

static void hang_up(struct channel *channel)
{
    watch(channel, 0);
    watchdog_keep(&channel->watchdog, false);
    if (channel->fd >= 0)
        close(channel->fd);
    channel->fd = -1;
    wire_reader_clear(&channel->replies);
}

/* Every failure ends here. */
static bool give_up(struct channel *channel)
{
    hang_up(channel);
    outbox_clear(&channel->outbox);
    channel->silent_connections = 0;
    return false;
}

void channel_free(struct channel *channel)
{
    if (!channel)
        return;
    /* After a fork the parent shares the epoll set and the timer: they are not ours to change. */
    channel->epoll_fd = -1;
    watchdog_close(&channel->watchdog);
    give_up(channel);
    free(channel);
}

bool channel_add(struct channel *channel, const struct wire_frame *request, void *tag,
                 struct kiln_error *error)
{
    if (wire_size(request) > WIRE_MAX_REQUEST_BYTES)
        return error_set(error, KILN_TOO_LARGE, "the request has %zu bytes; the limit is %d",
                         wire_size(request), WIRE_MAX_REQUEST_BYTES);
    return outbox_add(&channel->outbox, request, tag) || error_no_memory(error);
}

static bool reconnect(struct channel *channel, struct kiln_error *error)
{
    if (channel->silent_connections++ == MAX_SILENT_CONNECTIONS)
        return error_set(error, KILN_IO_ERROR,
                         "the daemon went away %d times without an answer; see %s/kilnd.log",
                         MAX_SILENT_CONNECTIONS, channel->settings->cache_folder);
    channel->fd = dial(channel->settings, error);
    if (channel->fd < 0)
        return false;
    return outbox_rewind(&channel->outbox, channel->settings->hello) || error_no_memory(error);
}

bool channel_send(struct channel *channel, struct kiln_error *error)
{
    if (channel->fd < 0 && channel->outbox.owed == 0)
        return true;
    if (channel->fd < 0 && !reconnect(channel, error))
        return give_up(channel);
    /* A broken connection shows again when reading, after the replies that it still holds. */
    outbox_send(&channel->outbox, channel->fd);
    watch(channel, outbox_has_unsent(&channel->outbox) ? EPOLLIN | EPOLLOUT : EPOLLIN);
    watchdog_keep(&channel->watchdog, channel->outbox.owed > 0);
    return true;
}

enum arrival {
    ARRIVAL_TRY_AGAIN,
    ARRIVAL_NOTHING_YET,
    ARRIVAL_FAILED,
};

static enum arrival endure_silence(struct channel *channel, bool wait, struct kiln_error *error)
{
    if (watchdog_note_silence(&channel->watchdog, channel->settings->stall_seconds))
        return wait ? ARRIVAL_TRY_AGAIN : ARRIVAL_NOTHING_YET;
    error_set(error, KILN_BUSY,
              "the daemon at %s has given no sign of life for %d s; if it is stopped, let it go on "
              "with SIGCONT, or else kill it",
              channel->settings->socket, (int)channel->settings->stall_seconds);
    return ARRIVAL_FAILED;
}

static enum arrival receive(struct channel *channel, bool wait, struct kiln_error *error)
{
    size_t size = 0;
    char *space = wire_reader_space(&channel->replies, &size);
    if (!space) {
        error_no_memory(error);
        return ARRIVAL_FAILED;
    }

    /* The daemon stops reading from a client that does not read, so wait for either direction. */
    bool sending = outbox_has_unsent(&channel->outbox);
    if (wait && sending)
        poll(&(struct pollfd){.fd = channel->fd, .events = POLLIN | POLLOUT}, 1, WATCHDOG_LOOK_MS);
    int flags = wait && !sending ? 0 : MSG_DONTWAIT;
    ssize_t count = recv(channel->fd, space, size, flags);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return endure_silence(channel, wait, error);
    watchdog_note_life(&channel->watchdog);
    if (count > 0)
        wire_reader_commit(&channel->replies, (size_t)count);
    else
        hang_up(channel);
    return ARRIVAL_TRY_AGAIN;
}

static struct kiln_result *accept_reply(struct channel *channel, const struct wire_frame *reply,
                                        void **tag, struct kiln_error *error)
{
    struct kiln_result *result = result_new(reply);
    if (!result) {
        error_no_memory(error);
        return NULL;
    }
    if (outbox_settle(&channel->outbox, reply->id, tag)) {
        channel->silent_connections = 0;
        watchdog_keep(&channel->watchdog, channel->outbox.owed > 0);
        return result;
    }
    if (reply->id != WIRE_ID_FAREWELL || !kiln_result_reason(result, error))
        error_set(error, KILN_IO_ERROR, "the daemon answered a request that was not made");
    kiln_result_free(result);
    return NULL;
}

bool channel_take(struct channel *channel, bool wait, struct kiln_result **result, void **tag,
                  struct kiln_error *error)
{
    *result = NULL;
    for (enum arrival arrival = ARRIVAL_TRY_AGAIN; arrival != ARRIVAL_NOTHING_YET;) {
        struct wire_frame reply;
        enum wire_progress progress =
            wire_reader_next(&channel->replies, WIRE_MAX_REPLY_BYTES, &reply, error);
        if (progress == WIRE_FRAME && reply.type == WIRE_PULSE)
            continue;
        if (progress == WIRE_FRAME)
            *result = accept_reply(channel, &reply, tag, error);
        if (progress != WIRE_INCOMPLETE)
            return *result || give_up(channel);
        if (!channel_send(channel, error))
            return false;
        if (channel->fd < 0)
            break;
        arrival = receive(channel, wait && channel->outbox.owed > 0, error);
        if (arrival == ARRIVAL_FAILED)
            return give_up(channel);
    }
    return true;
}
