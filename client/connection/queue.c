/* A queue is one pipelined connection to the daemon. It keeps each request until the reply comes,
 * so that it can reconnect and ask again. When sending or taking fails, all requests are dropped
 * and the queue is as new. A queue belongs to one thread at a time. */
#include "client/connection/client.h"
#include "client/connection/dial.h"
#include "client/connection/stall.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <utlist.h>

enum {
    /* A request that crashes every daemon that it meets must not be sent for ever. */
    MAX_UNANSWERED_CONNECTIONS = 10,
    MAX_FRAMES_PER_SEND = 256,
    MAX_COUNTED_GAP_MS = 2000,
};

/* An encoded frame: the hello, or a request that has no reply yet. */
struct frame {
    struct frame *prev, *next;
    uint64_t id;
    void *tag;
    size_t size;
    char bytes[];
};

/* The watchdog measures how long the daemon has been silent: see stall.h. */
struct watchdog {
    bool is_running;    /* The watchdog runs while a connected daemon owes a reply. */
    int64_t checked_ms; /* When a read last found nothing, or 0 if bytes have come since. */
    int64_t silent_ms;
};

struct kiln_queue {
    const struct settings *settings;
    int fd;                     /* The socket, or -1 between connections. */
    int unanswered_connections; /* How many connections were made since the last reply. */
    struct wire_reader replies;
    struct watchdog watchdog;

    /* Every connection is sent this list from its start: the hello, then the requests in order. */
    struct frame *hello;
    struct frame *unsent; /* The first frame that has not been sent in full, or NULL. */
    size_t sent_bytes;    /* How much of that frame has been sent. */
    uint64_t last_id;
    struct frame *overdue; /* Requests whose `wait_ms` has passed while the daemon was stalled. */

    /* A polled queue has an epoll set that holds the socket and the watchdog's timer. In a
     * queue that waits, both descriptors are -1. */
    int epoll_fd, timer_fd;
    uint32_t watched_events;
    pid_t owner; /* The process that opened a polled queue. A forked child may not use it. */
};

/* ---- The list of frames ---- */

static bool is_owed_reply(const struct kiln_queue *queue)
{
    return queue->hello && queue->hello->next;
}

static struct frame *frame_new(const struct wire_frame *contents, uint64_t id, void *tag)
{
    struct wire_frame numbered = *contents;
    numbered.id = id;
    struct frame *frame = malloc(sizeof *frame + wire_size(contents));
    if (!frame)
        return NULL;
    *frame = (struct frame){.id = id, .tag = tag, .size = wire_size(contents)};
    wire_encode(&numbered, frame->bytes);
    return frame;
}

/* Puts a new hello at the head of the list, in place of any old one. No connection may be open. */
static bool renew_hello(struct kiln_queue *queue)
{
    AUTO_FREE char *text = settings_current_hello(queue->settings);
    struct wire_frame contents = {WIRE_HELLO, .json = text, .json_size = text ? strlen(text) : 0};
    struct frame *hello = text ? frame_new(&contents, 0, NULL) : NULL;
    if (!hello)
        return false;
    AUTO_FREE struct frame *old = queue->hello;
    if (old)
        DL_DELETE(queue->hello, old);
    DL_PREPEND(queue->hello, hello);
    queue->unsent = hello;
    return true;
}

bool queue_add(struct kiln_queue *queue, const struct wire_frame *request, void *tag,
               struct kiln_error *error)
{
    size_t size = wire_size(request);
    if (size > WIRE_MAX_REQUEST_BYTES)
        return error_set(error, KILN_TOO_LARGE, "the request has %zu bytes; the limit is %d", size,
                         WIRE_MAX_REQUEST_BYTES);
    struct frame *frame = frame_new(request, ++queue->last_id, tag);
    if (!frame)
        return error_no_memory(error);
    DL_APPEND(queue->hello, frame);
    if (!queue->unsent)
        queue->unsent = frame;
    return true;
}

/* Returns the request that was sent with this id, or NULL. The search is short, because the daemon
 * reads only a limited number of requests ahead of its replies. */
static struct frame *find_sent_request(const struct kiln_queue *queue, uint64_t id)
{
    for (struct frame *frame = queue->hello; frame != queue->unsent; frame = frame->next) {
        if (frame->id == id && frame != queue->hello)
            return frame;
    }
    return NULL;
}

static void drop_request(struct kiln_queue *queue, struct frame *request)
{
    DL_DELETE(queue->hello, request);
    free(request);
}

/* Offers the socket many frames in one system call. Returns how many bytes it took, or -1. */
static ssize_t send_some(const struct kiln_queue *queue)
{
    struct iovec parts[MAX_FRAMES_PER_SEND];
    size_t count = 0;
    for (struct frame *frame = queue->unsent; frame && count < COUNT_OF(parts);
         frame = frame->next) {
        size_t skipped = frame == queue->unsent ? queue->sent_bytes : 0;
        parts[count++] = (struct iovec){frame->bytes + skipped, frame->size - skipped};
    }
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
    return TEMP_FAILURE_RETRY(sendmsg(queue->fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL));
}

/* A broken connection is reported by the next read, after any replies that it still holds. */
static void send_frames(struct kiln_queue *queue)
{
    while (queue->unsent) {
        ssize_t count = send_some(queue);
        if (count < 0)
            return;
        queue->sent_bytes += (size_t)count;
        while (queue->unsent && queue->sent_bytes >= queue->unsent->size) {
            queue->sent_bytes -= queue->unsent->size;
            queue->unsent = queue->unsent->next;
        }
    }
}

/* ---- The watchdog ---- */

/* The timer wakes the caller of a polled queue. Setting it also clears its last expiry. */
static void set_timer(const struct kiln_queue *queue)
{
    long wait_ns = queue->watchdog.is_running ? DIAL_READ_TIMEOUT_MS * 1000000L : 0;
    if (queue->timer_fd >= 0)
        timerfd_settime(queue->timer_fd, 0, &(struct itimerspec){.it_value.tv_nsec = wait_ns},
                        NULL);
}

static void update_watchdog(struct kiln_queue *queue)
{
    bool should_run = queue->fd >= 0 && is_owed_reply(queue);
    if (should_run == queue->watchdog.is_running)
        return;
    queue->watchdog = (struct watchdog){.is_running = should_run};
    set_timer(queue);
}

/* Call this after a read that found nothing. It fails once the silence has lasted too long. */
static bool check_watchdog(struct kiln_queue *queue, struct kiln_error *error)
{
    struct watchdog *watchdog = &queue->watchdog;
    if (!watchdog->is_running)
        return true;
    /* A long gap between reads counts for little: the client may have been frozen as well. */
    int64_t now_ms = clock_monotonic_ms();
    if (watchdog->checked_ms != 0)
        watchdog->silent_ms += MIN(now_ms - watchdog->checked_ms, MAX_COUNTED_GAP_MS);
    watchdog->checked_ms = now_ms;
    set_timer(queue);
    return watchdog->silent_ms < queue->settings->stall_seconds * 1000 ||
           error_set(error, KILN_BUSY,
                     "the daemon at %s has given no sign of life for %d s; if it is suspended, let "
                     "it go on with SIGCONT, or run 'kiln stop'",
                     queue->settings->socket, (int)queue->settings->stall_seconds);
}

/* ---- The connection ---- */

static bool open_epoll_set(struct kiln_queue *queue)
{
    struct epoll_event readable = {.events = EPOLLIN};
    queue->owner = getpid();
    queue->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    queue->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    return queue->epoll_fd >= 0 && queue->timer_fd >= 0 &&
           epoll_ctl(queue->epoll_fd, EPOLL_CTL_ADD, queue->timer_fd, &readable) == 0;
}

struct kiln_queue *queue_new(const struct settings *settings, enum queue_mode mode)
{
    struct kiln_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return NULL;
    *queue = (struct kiln_queue){settings, .fd = -1, .epoll_fd = -1, .timer_fd = -1};
    if (renew_hello(queue) && (mode == QUEUE_WAITS || open_epoll_set(queue)))
        return queue;
    kiln_queue_close(queue);
    return NULL;
}

int kiln_queue_fd(const struct kiln_queue *queue)
{
    return queue->epoll_fd;
}

/* Sets the events of the socket that wake the caller of a polled queue. 0 means none. */
static void watch_socket(struct kiln_queue *queue, uint32_t events)
{
    if (queue->epoll_fd < 0 || events == queue->watched_events)
        return;
    int change = queue->watched_events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    struct epoll_event event = {.events = events};
    epoll_ctl(queue->epoll_fd, events ? change : EPOLL_CTL_DEL, queue->fd, &event);
    queue->watched_events = events;
}

static void close_descriptor(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* The requests stay, and the next connection is sent them again. */
static void hang_up(struct kiln_queue *queue)
{
    watch_socket(queue, 0);
    close_descriptor(&queue->fd);
    update_watchdog(queue);
    wire_reader_clear(&queue->replies);
    queue->unsent = queue->hello;
    queue->sent_bytes = 0;
}

/* Stops waiting for the requests whose `wait_ms` has passed, if the daemon is stalled. Any others
 * are sent again on a new connection. Returns whether there were such requests. */
static bool expire_requests(struct kiln_queue *queue)
{
    int64_t silent_ms = queue->watchdog.silent_ms;
    if (silent_ms == 0 || !stall_is_evident(queue->fd, silent_ms))
        return false;
    for (struct frame *frame = queue->hello->next, *next; frame; frame = next) {
        next = frame->next;
        int64_t wait_ms = stall_wait_ms_of(frame->bytes, frame->size);
        if (wait_ms < 0 || wait_ms > silent_ms)
            continue;
        DL_DELETE(queue->hello, frame);
        DL_APPEND(queue->overdue, frame);
    }
    if (!queue->overdue)
        return false;
    hang_up(queue);
    queue->unanswered_connections = 0;
    return true;
}

/* Removes the first overdue request, and returns its tag. */
static void *drop_overdue(struct kiln_queue *queue)
{
    AUTO_FREE struct frame *request = queue->overdue;
    DL_DELETE(queue->overdue, request);
    return request->tag;
}

/* Drops the connection and every request, and returns false. Every failure ends here. */
static bool give_up(struct kiln_queue *queue)
{
    hang_up(queue);
    while (is_owed_reply(queue))
        drop_request(queue, queue->hello->next);
    while (queue->overdue)
        drop_overdue(queue);
    queue->unanswered_connections = 0;
    return false;
}

void kiln_queue_close(struct kiln_queue *queue)
{
    if (!queue)
        return;
    /* After a fork the parent shares the epoll set and the timer. They are closed first, so that
     * hanging up leaves them unchanged. */
    close_descriptor(&queue->epoll_fd);
    close_descriptor(&queue->timer_fd);
    give_up(queue);
    free(queue->hello);
    free(queue);
}

static bool reconnect(struct kiln_queue *queue, struct kiln_error *error)
{
    if (queue->unanswered_connections++ == MAX_UNANSWERED_CONNECTIONS)
        return error_set(error, KILN_IO_ERROR,
                         "the daemon went away %d times without an answer; see %s/kilnd.log",
                         MAX_UNANSWERED_CONNECTIONS, queue->settings->cache_folder);
    if (!renew_hello(queue))
        return error_no_memory(error);
    /* Even connect() waits, once a stalled daemon has a full backlog. */
    struct settings settings = *queue->settings;
    if (stall_wait_ms_of(queue->hello->next->bytes, queue->hello->next->size) >= 0)
        settings.stall_seconds = 1;
    queue->fd = dial(&settings, error);
    return queue->fd >= 0;
}

/* Connects if need be, and sends what the socket takes now. */
static bool connect_and_send(struct kiln_queue *queue, struct kiln_error *error)
{
    if (queue->fd < 0 && !is_owed_reply(queue))
        return true;
    if (queue->fd < 0 && !reconnect(queue, error))
        return give_up(queue);
    send_frames(queue);
    watch_socket(queue, queue->unsent ? EPOLLIN | EPOLLOUT : EPOLLIN);
    update_watchdog(queue);
    return true;
}

/* A queue that waits needs no check, since its client drops it after a fork. */
static bool check_owner(const struct kiln_queue *queue, struct kiln_error *error)
{
    return queue->epoll_fd < 0 || queue->owner == getpid() ||
           error_set(error, KILN_FORBIDDEN, "this queue is the parent process's; open another");
}

bool queue_submit_frame(struct kiln_queue *queue, const struct wire_frame *request, void *tag,
                        struct kiln_error *error)
{
    return check_owner(queue, error) && queue_add(queue, request, tag, error) &&
           connect_and_send(queue, error);
}

enum read_status {
    READ_TRY_AGAIN,
    READ_NOTHING_YET,
    READ_FAILED,
};

static enum read_status receive(struct kiln_queue *queue, struct kiln_error *error)
{
    size_t size = 0;
    char *space = wire_reader_space(&queue->replies, &size);
    if (!space) {
        error_no_memory(error);
        return READ_FAILED;
    }

    /* The daemon stops reading from a client that does not read, so wait for either direction. */
    bool waits = queue->epoll_fd < 0 && is_owed_reply(queue);
    if (waits && queue->unsent)
        poll(&(struct pollfd){queue->fd, .events = POLLIN | POLLOUT}, 1, DIAL_READ_TIMEOUT_MS);
    ssize_t count = recv(queue->fd, space, size, waits && !queue->unsent ? 0 : MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
        bool is_alive = check_watchdog(queue, error);
        if (expire_requests(queue))
            return READ_TRY_AGAIN;
        if (!is_alive)
            return READ_FAILED;
        return waits ? READ_TRY_AGAIN : READ_NOTHING_YET;
    }
    queue->watchdog.checked_ms = queue->watchdog.silent_ms = 0;
    if (count > 0)
        wire_reader_commit(&queue->replies, (size_t)count);
    else
        hang_up(queue);
    return READ_TRY_AGAIN;
}

static struct kiln_result *accept_reply(struct kiln_queue *queue, const struct wire_frame *reply,
                                        void **tag, struct kiln_error *error)
{
    struct kiln_result *result = result_new(reply);
    if (!result) {
        error_no_memory(error);
        return NULL;
    }
    struct frame *request = find_sent_request(queue, reply->id);
    if (request) {
        if (tag)
            *tag = request->tag;
        drop_request(queue, request);
        queue->unanswered_connections = 0;
        update_watchdog(queue);
        return result;
    }
    if (reply->id != WIRE_ID_CLOSING || !kiln_result_reason(result, error))
        error_set(error, KILN_IO_ERROR, "the daemon answered a request that was not made");
    kiln_result_free(result);
    return NULL;
}

static bool take_overdue(struct kiln_queue *queue, struct kiln_result **result, void **tag,
                         struct kiln_error *error)
{
    struct wire_frame reply = stall_pending_reply();
    void *own_tag = drop_overdue(queue);
    if (tag)
        *tag = own_tag;
    *result = result_new(&reply);
    return *result || error_no_memory(error) || give_up(queue);
}

bool kiln_queue_take(struct kiln_queue *queue, struct kiln_result **result, void **tag,
                     struct kiln_error *error)
{
    *result = NULL;
    if (!check_owner(queue, error))
        return false;
    enum read_status status = READ_TRY_AGAIN;
    while (status == READ_TRY_AGAIN) {
        if (queue->overdue)
            return take_overdue(queue, result, tag, error);
        struct wire_frame reply;
        enum wire_progress progress =
            wire_reader_next(&queue->replies, WIRE_MAX_REPLY_BYTES, &reply, error);
        if (progress == WIRE_FRAME && reply.type == WIRE_PULSE)
            continue;
        if (progress == WIRE_FRAME)
            *result = accept_reply(queue, &reply, tag, error);
        if (progress != WIRE_INCOMPLETE)
            return *result || give_up(queue);
        if (!connect_and_send(queue, error))
            return false;
        status = queue->fd >= 0 ? receive(queue, error) : READ_NOTHING_YET;
    }
    return status == READ_NOTHING_YET || give_up(queue);
}
