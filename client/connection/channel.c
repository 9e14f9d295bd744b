#include "client/connection/channel.h"

#include "client/base/clock.h"
#include "client/connection/dial.h"
#include "client/protocol/result.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

enum {
    /* A request that crashes every daemon that it meets must not be sent for ever. */
    MAX_UNANSWERED_CONNECTIONS = 10,
    LARGEST_KEPT_CAPACITY = 1 << 20,
};

/* A request that awaits its reply. */
struct slot {
    char *frame; /* NULL in a free slot. */
    size_t size;
    void *tag;
    size_t next_free;
};

struct requests {
    struct slot *slots; /* A request's id is its index here. */
    size_t slot_count;
    size_t first_free;
    size_t owed; /* How many slots are in use. */
};

/* The bytes from `start` to `end` have yet to be sent. */
struct unsent {
    char *bytes;
    size_t start, end, capacity;
};

/* A daemon that is only slow sends a pulse every second, so a long silence means a stopped one. */
struct watchdog {
    bool is_running;    /* The watchdog runs while a connected daemon owes a reply. */
    int64_t checked_ms; /* When a read last found nothing, or 0 if bytes have come since. */
    int64_t silent_ms;
};

struct channel {
    const struct settings *settings;
    enum channel_mode mode;
    int fd;                     /* The socket, or -1 between connections. */
    int unanswered_connections; /* How many connections were made since the last reply. */
    struct requests requests;
    struct unsent unsent;
    struct wire_reader replies;
    struct watchdog watchdog;

    /* A polled channel has an epoll set that holds the socket and the watchdog's timer. */
    int epoll_fd, timer_fd;
    uint32_t watched_events;
};

/* ---- Requests, and the bytes to send ---- */

/* Returns room for `size` more bytes, or NULL if memory ran out. */
static char *unsent_extend(struct unsent *unsent, size_t size)
{
    if (unsent->end + size > unsent->capacity) {
        size_t capacity = 2 * unsent->capacity + size;
        char *bytes = realloc(unsent->bytes, capacity);
        if (!bytes)
            return NULL;
        unsent->bytes = bytes;
        unsent->capacity = capacity;
    }
    unsent->end += size;
    return unsent->bytes + unsent->end - size;
}

static void unsent_clear(struct unsent *unsent)
{
    free(unsent->bytes);
    *unsent = (struct unsent){0};
}

/* A broken connection is reported by the next read, after any replies that it still holds. */
static void unsent_send(struct unsent *unsent, int fd)
{
    while (unsent->start < unsent->end) {
        ssize_t count =
            TEMP_FAILURE_RETRY(send(fd, unsent->bytes + unsent->start, unsent->end - unsent->start,
                                    MSG_DONTWAIT | MSG_NOSIGNAL));
        if (count < 0)
            return;
        unsent->start += (size_t)count;
    }
    unsent->start = unsent->end = 0;
    if (unsent->capacity > LARGEST_KEPT_CAPACITY)
        unsent_clear(unsent);
}

static bool requests_grow(struct requests *requests)
{
    size_t count = 2 * requests->slot_count + 1;
    struct slot *slots = reallocarray(requests->slots, count, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = requests->slot_count; i < count; i++)
        slots[i] = (struct slot){.next_free = i + 1};
    requests->slots = slots;
    requests->slot_count = count;
    return true;
}

/* Forgets a request and gives its tag. Returns false if no request has this id. */
static bool requests_remove(struct requests *requests, uint64_t id, void **tag)
{
    if (id >= requests->slot_count || !requests->slots[id].frame)
        return false;
    struct slot *slot = &requests->slots[id];
    *tag = slot->tag;
    free(slot->frame);
    *slot = (struct slot){.next_free = requests->first_free};
    requests->first_free = id;
    requests->owed--;
    return true;
}

bool channel_add(struct channel *channel, const struct wire_frame *request, void *tag,
                 struct kiln_error *error)
{
    struct requests *requests = &channel->requests;
    size_t size = wire_size(request);
    if (size > WIRE_MAX_REQUEST_BYTES)
        return error_set(error, KILN_TOO_LARGE, "the request has %zu bytes; the limit is %d", size,
                         WIRE_MAX_REQUEST_BYTES);
    bool has_slot = requests->first_free < requests->slot_count || requests_grow(requests);
    char *frame = has_slot ? malloc(size) : NULL;
    char *space = frame ? unsent_extend(&channel->unsent, size) : NULL;
    if (!space) {
        free(frame);
        return error_no_memory(error);
    }

    struct wire_frame numbered = *request;
    numbered.id = requests->first_free;
    wire_encode(&numbered, frame);
    memcpy(space, frame, size);
    requests->first_free = requests->slots[numbered.id].next_free;
    requests->slots[numbered.id] = (struct slot){.frame = frame, .size = size, .tag = tag};
    requests->owed++;
    return true;
}

/* A new connection starts with the hello, followed by every request that still has no reply. */
static bool start_over(struct channel *channel)
{
    const char *text = channel->settings->hello;
    struct wire_frame hello = {.type = WIRE_HELLO, .json = text, .json_size = strlen(text)};
    channel->unsent.start = channel->unsent.end = 0;
    char *space = unsent_extend(&channel->unsent, wire_size(&hello));
    if (!space)
        return false;
    wire_encode(&hello, space);
    for (size_t i = 0; i < channel->requests.slot_count; i++) {
        const struct slot *slot = &channel->requests.slots[i];
        if (!slot->frame)
            continue;
        space = unsent_extend(&channel->unsent, slot->size);
        if (!space)
            return false;
        memcpy(space, slot->frame, slot->size);
    }
    return true;
}

/* ---- The watchdog ---- */

/* The timer wakes the caller of a polled channel. Setting it also clears its last expiry. */
static void set_timer(const struct channel *channel)
{
    time_t seconds = channel->watchdog.is_running ? DIAL_READ_TIMEOUT_MS / 1000 : 0;
    if (channel->mode == CHANNEL_POLLED)
        timerfd_settime(channel->timer_fd, 0, &(struct itimerspec){.it_value = {seconds}}, NULL);
}

static void update_watchdog(struct channel *channel)
{
    bool should_run = channel->fd >= 0 && channel->requests.owed > 0;
    if (should_run == channel->watchdog.is_running)
        return;
    channel->watchdog = (struct watchdog){.is_running = should_run};
    set_timer(channel);
}

/* Call this after a read that found nothing. It fails once the silence has lasted too long. */
static bool check_watchdog(struct channel *channel, struct kiln_error *error)
{
    struct watchdog *watchdog = &channel->watchdog;
    if (!watchdog->is_running)
        return true;
    /* A long gap between reads counts for little: the client may have been frozen as well. */
    int64_t now_ms = clock_monotonic_ms();
    if (watchdog->checked_ms != 0)
        watchdog->silent_ms +=
            MIN(now_ms - watchdog->checked_ms, (int64_t)2 * DIAL_READ_TIMEOUT_MS);
    watchdog->checked_ms = now_ms;
    set_timer(channel);
    return watchdog->silent_ms < channel->settings->stall_seconds * 1000 ||
           error_set(error, KILN_BUSY,
                     "the daemon at %s has given no sign of life for %d s; if it is stopped, let "
                     "it go on with SIGCONT, or else kill it",
                     channel->settings->socket, (int)channel->settings->stall_seconds);
}

/* ---- The connection ---- */

static bool open_epoll_set(struct channel *channel)
{
    struct epoll_event readable = {.events = EPOLLIN};
    channel->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    channel->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    return channel->epoll_fd >= 0 && channel->timer_fd >= 0 &&
           epoll_ctl(channel->epoll_fd, EPOLL_CTL_ADD, channel->timer_fd, &readable) == 0;
}

struct channel *channel_new(const struct settings *settings, enum channel_mode mode)
{
    struct channel *channel = malloc(sizeof *channel);
    if (!channel)
        return NULL;
    *channel = (struct channel){settings, mode, .fd = -1, .epoll_fd = -1, .timer_fd = -1};
    if (mode == CHANNEL_WAITS || open_epoll_set(channel))
        return channel;
    channel_free(channel);
    return NULL;
}

int channel_fd(const struct channel *channel)
{
    return channel->epoll_fd;
}

/* Sets the events of the socket that wake the caller of a polled channel. 0 means none. */
static void watch_socket(struct channel *channel, uint32_t events)
{
    if (channel->mode != CHANNEL_POLLED || events == channel->watched_events)
        return;
    int change = channel->watched_events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    struct epoll_event event = {.events = events};
    epoll_ctl(channel->epoll_fd, events ? change : EPOLL_CTL_DEL, channel->fd, &event);
    channel->watched_events = events;
}

static void close_descriptor(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void hang_up(struct channel *channel)
{
    watch_socket(channel, 0);
    close_descriptor(&channel->fd);
    update_watchdog(channel);
    wire_reader_clear(&channel->replies);
}

/* Drops the connection and every request, and returns false. Every failure ends here. */
static bool give_up(struct channel *channel)
{
    hang_up(channel);
    for (size_t i = 0; i < channel->requests.slot_count; i++)
        free(channel->requests.slots[i].frame);
    free(channel->requests.slots);
    channel->requests = (struct requests){0};
    unsent_clear(&channel->unsent);
    channel->unanswered_connections = 0;
    return false;
}

void channel_free(struct channel *channel)
{
    if (!channel)
        return;
    /* After a fork the parent shares the epoll set and the timer, so leave them unchanged. */
    channel->mode = CHANNEL_WAITS;
    close_descriptor(&channel->epoll_fd);
    close_descriptor(&channel->timer_fd);
    give_up(channel);
    free(channel);
}

static bool reconnect(struct channel *channel, struct kiln_error *error)
{
    if (channel->unanswered_connections++ == MAX_UNANSWERED_CONNECTIONS)
        return error_set(error, KILN_IO_ERROR,
                         "the daemon went away %d times without an answer; see %s/kilnd.log",
                         MAX_UNANSWERED_CONNECTIONS, channel->settings->cache_folder);
    channel->fd = dial(channel->settings, error);
    return channel->fd >= 0 && (start_over(channel) || error_no_memory(error));
}

bool channel_send(struct channel *channel, struct kiln_error *error)
{
    if (channel->fd < 0 && channel->requests.owed == 0)
        return true;
    if (channel->fd < 0 && !reconnect(channel, error))
        return give_up(channel);
    unsent_send(&channel->unsent, channel->fd);
    watch_socket(channel, channel->unsent.end > 0 ? EPOLLIN | EPOLLOUT : EPOLLIN);
    update_watchdog(channel);
    return true;
}

enum read_status {
    READ_TRY_AGAIN,
    READ_NOTHING_YET,
    READ_FAILED,
};

static enum read_status receive(struct channel *channel, struct kiln_error *error)
{
    size_t size = 0;
    char *space = wire_reader_space(&channel->replies, &size);
    if (!space) {
        error_no_memory(error);
        return READ_FAILED;
    }

    /* The daemon stops reading from a client that does not read, so wait for either direction. */
    bool waits = channel->mode == CHANNEL_WAITS && channel->requests.owed > 0;
    bool sending = channel->unsent.end > 0;
    if (waits && sending)
        poll(&(struct pollfd){channel->fd, .events = POLLIN | POLLOUT}, 1, DIAL_READ_TIMEOUT_MS);
    ssize_t count = recv(channel->fd, space, size, waits && !sending ? 0 : MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
        if (!check_watchdog(channel, error))
            return READ_FAILED;
        return waits ? READ_TRY_AGAIN : READ_NOTHING_YET;
    }
    channel->watchdog.checked_ms = channel->watchdog.silent_ms = 0;
    if (count > 0)
        wire_reader_commit(&channel->replies, (size_t)count);
    else
        hang_up(channel);
    return READ_TRY_AGAIN;
}

static struct kiln_result *accept_reply(struct channel *channel, const struct wire_frame *reply,
                                        void **tag, struct kiln_error *error)
{
    struct kiln_result *result = result_new(reply);
    if (!result) {
        error_no_memory(error);
        return NULL;
    }
    if (requests_remove(&channel->requests, reply->id, tag)) {
        channel->unanswered_connections = 0;
        update_watchdog(channel);
        return result;
    }
    if (reply->id != WIRE_ID_CLOSING || !kiln_result_reason(result, error))
        error_set(error, KILN_IO_ERROR, "the daemon answered a request that was not made");
    kiln_result_free(result);
    return NULL;
}

bool channel_take(struct channel *channel, struct kiln_result **result, void **tag,
                  struct kiln_error *error)
{
    *result = NULL;
    enum read_status status = READ_TRY_AGAIN;
    while (status == READ_TRY_AGAIN) {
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
        status = channel->fd >= 0 ? receive(channel, error) : READ_NOTHING_YET;
    }
    return status == READ_NOTHING_YET || give_up(channel);
}
