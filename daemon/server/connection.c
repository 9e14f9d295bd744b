#include "daemon/server/connection.h"

#include "client/connection/dial.h"
#include "daemon/commands/commands.h"
#include "daemon/request/memo.h"
#include "daemon/request/request.h"
#include "daemon/request/result.h"
#include "daemon/server/admission.h"

#include <poll.h>
#include <sys/resource.h>
#include <utlist.h>

enum {
    /* When a client has this much of requests and replies in flight, its socket is not read. */
    MAX_UNFINISHED = 1024,
    MAX_UNFINISHED_BYTES = 64 << 20,

    /* These limit all clients together. */
    MAX_CONNECTIONS = 10000,
    OWN_DESCRIPTORS = 64,
    DESCRIPTORS_PER_WORKER = 4,
    MAX_BYTES = 1 << 30, /* For each of: requests, unfinished frames, and unread replies. */
    /* Replies share their objects, so closing a client that does read would free little. Only one
     * that has read nothing for this long is closed. */
    MAX_UNREAD_MS = 10000,

    PARTS_PER_REPLY = 3,
    REPLIES_PER_WRITE = 128
};

/* Memory that is charged to one connection until its client sends or reads more. */
struct charge {
    struct connection *connection;
    size_t bytes;
    int64_t moved_ms; /* When the client last made progress. */
    struct charge *prev, *next;
};

/* A reply on its way to one client. Replies are shared, and never copied. */
struct outgoing {
    struct reply *reply;
    struct wire_frame frame;
    char header[WIRE_HEADER_BYTES];
    struct outgoing *prev, *next;
};

struct connection {
    uv_pipe_t pipe;
    int fd;
    struct connections *all;
    struct context *context; /* NULL until the client's hello has come. */
    struct wire_reader reader;
    struct ticket *tickets;
    struct outgoing *replies;
    size_t unfinished; /* How many tickets and replies there are. */
    size_t ticket_bytes;
    size_t reply_bytes;
    size_t replies_writing; /* How many of the replies `write` is waiting to send. */
    uv_write_t write;
    struct charge unfinished_frame;
    struct charge unread_replies;
    bool reading;
    bool draining; /* The connection takes no more frames, and closes once all are answered. */
    struct connection *prev, *next;
};

static void pump(struct connection *connection);
static void connection_close(struct connection *connection);

/* Whether the client can still read, even if it has closed its sending side. */
static bool has_listener(const struct connection *connection)
{
    return !uv_is_closing((const uv_handle_t *)&connection->pipe) &&
           poll(&(struct pollfd){.fd = connection->fd}, 1, 0) == 0;
}

/* ---- Replies out ---- */

/* Takes the caller's reference to the reply over. */
static void queue_reply(struct connection *connection, uint64_t id, struct reply *reply)
{
    struct outgoing *item = must(malloc(sizeof *item));
    item->reply = reply;
    item->frame = reply_frame(reply, id);
    wire_encode_header(&item->frame, item->header);
    DL_APPEND(connection->replies, item);
    connection->unfinished++;
    connection->reply_bytes += wire_size(&item->frame);
}

static void drop_first_replies(struct connection *connection, size_t count)
{
    for (; count > 0 && connection->replies; count--) {
        struct outgoing *item = connection->replies;
        DL_DELETE(connection->replies, item);
        connection->unfinished--;
        connection->reply_bytes -= wire_size(&item->frame);
        reply_unref(item->reply);
        free(item);
    }
}

static void on_written(uv_write_t *write, int status)
{
    struct connection *connection = write->handle->data;
    drop_first_replies(connection, connection->replies_writing);
    connection->replies_writing = 0;
    if (status != 0)
        connection_close(connection);
    pump(connection);
}

static unsigned gather(struct outgoing *replies, uv_buf_t *parts)
{
    unsigned count = 0;
    for (struct outgoing *item = replies; item && count < REPLIES_PER_WRITE * PARTS_PER_REPLY;
         item = item->next) {
        parts[count++] = (uv_buf_t){item->header, sizeof item->header};
        parts[count++] = (uv_buf_t){(char *)item->frame.json, item->frame.json_size};
        parts[count++] = (uv_buf_t){(char *)item->frame.data, item->frame.data_size};
    }
    return count;
}

/* Advances the parts past the bytes that were written, and returns the first part with any left. */
static unsigned skip_written(uv_buf_t *parts, unsigned count, size_t written)
{
    unsigned first = 0;
    for (; first < count && written >= parts[first].len; first++)
        written -= parts[first].len;
    if (first < count)
        parts[first] = (uv_buf_t){parts[first].base + written, parts[first].len - written};
    return first;
}

/* Writes what the socket takes now, and the rest when it can. Fails if the client has gone. */
static bool flush_replies(struct connection *connection)
{
    uv_stream_t *stream = (uv_stream_t *)&connection->pipe;
    while (connection->replies && connection->replies_writing == 0) {
        uv_buf_t parts[REPLIES_PER_WRITE * PARTS_PER_REPLY];
        unsigned count = gather(connection->replies, parts);
        int written = uv_try_write(stream, parts, count);
        if (written < 0 && written != UV_EAGAIN)
            return false;
        unsigned first = skip_written(parts, count, written > 0 ? (size_t)written : 0);
        if (first == count)
            drop_first_replies(connection, count / PARTS_PER_REPLY);
        else if (uv_write(&connection->write, stream, parts + first, count - first, on_written) ==
                 0)
            connection->replies_writing = count / PARTS_PER_REPLY;
        else
            return false;
    }
    return true;
}

static void close_with_error(struct connection *connection, const struct kiln_error *error)
{
    queue_reply(connection, WIRE_ID_CLOSING, reply_from_error(error));
    connection->draining = true;
}

/* ---- The memory of all connections ---- */

/* Sets the memory that is charged to a connection. `moved` says that its client made progress. */
static void charge_set(struct charges *charges, struct charge *charge, size_t bytes, bool moved)
{
    bool keeps_its_place = charge->bytes > 0 && bytes > 0 && !moved;
    if (charge->bytes > 0 && !keeps_its_place)
        DL_DELETE(charges->list, charge);
    if (bytes > 0 && !keeps_its_place) {
        charge->moved_ms = clock_monotonic_ms();
        DL_APPEND(charges->list, charge);
    }
    charges->bytes += bytes - charge->bytes;
    charge->bytes = bytes;
}

static void evict(struct charges *charges, int64_t min_still_ms, const char *what)
{
    while (charges->bytes > MAX_BYTES &&
           clock_monotonic_ms() - charges->list->moved_ms >= min_still_ms) {
        struct kiln_error why;
        error_set(&why, KILN_BUSY, "the daemon holds %d MiB of %s, and this one is the stalest",
                  MAX_BYTES >> 20, what);
        struct connection *connection = charges->list->connection;
        close_with_error(connection, &why);
        flush_replies(connection);
        connection_close(connection);
    }
}

void connections_enforce_limits(struct connections *connections)
{
    evict(&connections->unfinished_frames, 0, "unfinished frames");
    evict(&connections->unread_replies, MAX_UNREAD_MS, "unread replies");
}

static void update_charges(struct connection *connection)
{
    struct connections *all = connection->all;
    charge_set(&all->unfinished_frames, &connection->unfinished_frame,
               wire_reader_trim(&connection->reader), false);
    charge_set(&all->unread_replies, &connection->unread_replies, connection->reply_bytes,
               connection->reply_bytes < connection->unread_replies.bytes);
    connections_enforce_limits(all);
}

/* ---- Frames in ---- */

static void answer_ticket(struct ticket *ticket, struct reply *reply)
{
    struct connection *connection = ticket->connection;
    ticket->daemon->ticket_bytes -= wire_size(&ticket->frame);
    if (connection) {
        DL_DELETE(connection->tickets, ticket);
        connection->unfinished--;
        connection->ticket_bytes -= wire_size(&ticket->frame);
    }
    if (connection && reply)
        queue_reply(connection, ticket->frame.id, reply_ref(reply));
    context_unref(ticket->context);
    free((char *)ticket->frame.json);
    free((char *)ticket->frame.data);
    free(ticket);
    if (connection)
        pump(connection);
}

static void answer_ticket_early(struct ticket *ticket, struct reply *reply)
{
    queue_reply(ticket->connection, ticket->frame.id, reply_ref(reply));
    pump(ticket->connection);
}

static struct ticket *open_ticket(struct connection *connection, const struct wire_frame *frame)
{
    struct ticket *ticket = must_alloc(sizeof *ticket);
    *ticket = (struct ticket){connection->all->daemon,
                              context_ref(connection->context),
                              *frame,
                              answer_ticket,
                              answer_ticket_early,
                              dial_peer_pid(connection->fd),
                              .connection = connection};
    ticket->frame.json = must_copy_bytes(frame->json, frame->json_size);
    ticket->frame.data = must_copy_bytes(frame->data, frame->data_size);
    DL_APPEND(connection->tickets, ticket);
    connection->unfinished++;
    connection->ticket_bytes += wire_size(frame);
    ticket->daemon->ticket_bytes += wire_size(frame);
    return ticket;
}

static struct reply *refuse_as_busy(void)
{
    struct kiln_error error;
    error_set(&error, KILN_BUSY, "%d MiB of requests are waiting already; ask again later",
              MAX_BYTES >> 20);
    return result_refusal(&error);
}

static void take_spec(struct connection *connection, const struct wire_frame *frame)
{
    struct daemon *daemon = connection->all->daemon;
    struct reply *known = memo_find(daemon->memo, connection->context, frame);
    if (!known && daemon->ticket_bytes + wire_size(frame) <= MAX_BYTES) {
        request_start(open_ticket(connection, frame));
        return;
    }
    struct reply *reply = known ? reply_ref(known) : refuse_as_busy();
    stats_count_reply(&daemon->stats, reply);
    queue_reply(connection, frame->id, reply);
}

static bool is_remote_in_use(const struct connections *connections)
{
    const struct connection *each = connections->daemon->remote ? connections->list : NULL;
    while (each && !(each->context && each->context->uses_remote && has_listener(each)))
        each = each->next;
    return each != NULL;
}

static bool take_hello(struct connection *connection, const struct wire_frame *frame,
                       struct kiln_error *error)
{
    struct daemon *daemon = connection->all->daemon;
    struct context *context =
        contexts_get(&connection->all->contexts, frame->json, frame->json_size, error);
    if (!context)
        return false;
    enum admission admission = admission_decide(context, daemon->config, connection->fd,
                                                is_remote_in_use(connection->all), error);
    if (admission == ADMISSION_GRANTED) {
        connection->context = context;
        return true;
    }
    context_unref(context);
    connection->draining = true;
    if (admission == ADMISSION_HANDS_OVER)
        daemon->stop(daemon, STOP_FOR_SUCCESSOR, error->message);
    return admission == ADMISSION_HANDS_OVER;
}

static bool take_frame(struct connection *connection, const struct wire_frame *frame,
                       struct kiln_error *error)
{
    if (!connection->context && frame->type == WIRE_HELLO)
        return take_hello(connection, frame, error);
    if (connection->context && frame->type == WIRE_COMPILE)
        take_spec(connection, frame);
    else if (connection->context && frame->type == WIRE_COMMAND)
        commands_start(open_ticket(connection, frame));
    else
        return error_set(error, KILN_BAD_SPEC,
                         "unexpected frame of type %d: send one hello, then specs and commands",
                         frame->type);
    return true;
}

static bool has_room(const struct connection *connection)
{
    return !connection->draining &&
           connection->ticket_bytes + connection->reply_bytes < MAX_UNFINISHED_BYTES &&
           connection->unfinished < MAX_UNFINISHED;
}

/* Handles the frames that have been read. Returns false if a limit made it leave some for later. */
static bool take_frames(struct connection *connection)
{
    while (has_room(connection)) {
        struct wire_frame frame;
        struct kiln_error error;
        enum wire_progress progress =
            wire_reader_next(&connection->reader, WIRE_MAX_REQUEST_BYTES, &frame, &error);
        if (progress == WIRE_INCOMPLETE)
            return true;
        if (progress == WIRE_INVALID || !take_frame(connection, &frame, &error))
            close_with_error(connection, &error);
    }
    return false;
}

static void on_space_wanted(uv_handle_t *handle, size_t suggested, uv_buf_t *space)
{
    (void)suggested;
    space->base = wire_reader_space(&((struct connection *)handle->data)->reader, &space->len);
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *space)
{
    (void)space;
    struct connection *connection = stream->data;
    if (count >= 0) {
        wire_reader_commit(&connection->reader, (size_t)count);
        struct charge *frame = &connection->unfinished_frame;
        charge_set(&connection->all->unfinished_frames, frame, frame->bytes, count > 0);
    } else if (count == UV_EOF && has_listener(connection)) {
        /* The client has closed only its sending side, and awaits its answers. */
        connection->draining = true;
    } else {
        connection_close(connection);
    }
    pump(connection);
}

/* ---- The life of a connection ---- */

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    while (connection->tickets) {
        struct ticket *ticket = connection->tickets;
        DL_DELETE(connection->tickets, ticket);
        ticket->connection = NULL;
        if (ticket->on_abandoned)
            ticket->on_abandoned(ticket->handler);
    }
    DL_DELETE(connection->all->list, connection);
    connection->all->count--;
    context_unref(connection->context);
    drop_first_replies(connection, SIZE_MAX);
    wire_reader_clear(&connection->reader);
    free(connection);
}

/* End of input, a failed write and shutdown all come here. */
static void connection_close(struct connection *connection)
{
    charge_set(&connection->all->unfinished_frames, &connection->unfinished_frame, 0, false);
    charge_set(&connection->all->unread_replies, &connection->unread_replies, 0, false);
    if (!uv_is_closing((uv_handle_t *)&connection->pipe))
        uv_close((uv_handle_t *)&connection->pipe, on_closed);
}

static void set_reading(struct connection *connection, bool reading)
{
    uv_stream_t *stream = (uv_stream_t *)&connection->pipe;
    if (reading && !connection->reading)
        uv_read_start(stream, on_space_wanted, on_read);
    else if (!reading && connection->reading)
        uv_read_stop(stream);
    connection->reading = reading;
}

/* Does all that can be done now. Every event of a connection ends here. */
static void pump(struct connection *connection)
{
    if (uv_is_closing((uv_handle_t *)&connection->pipe))
        return;
    connection->all->active_ms = (int64_t)uv_now(connection->pipe.loop);
    bool took_all = false;
    bool alive = true;
    do {
        took_all = take_frames(connection);
        alive = flush_replies(connection);
    } while (alive && !took_all && has_room(connection));

    set_reading(connection, took_all);
    if (!alive || (connection->draining && connection->unfinished == 0))
        connection_close(connection);
    else
        update_charges(connection);
}

/* Connections get only part of the descriptors, or the daemon could open neither its store nor a
 * worker. */
void connections_init(struct connections *connections, struct daemon *daemon)
{
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    rlim_t needed = OWN_DESCRIPTORS + DESCRIPTORS_PER_WORKER * (rlim_t)daemon->config->workers;
    rlim_t spare = files.rlim_cur - MIN(needed, files.rlim_cur / 2);
    *connections = (struct connections){
        .daemon = daemon,
        .contexts = {daemon->config, daemon->cache, .remote = daemon->remote},
        .max_count = MIN(MAX_CONNECTIONS, spare),
        .active_ms = (int64_t)uv_now(uv_default_loop()),
    };
}

void connections_accept(struct connections *connections, uv_stream_t *listener)
{
    struct connection *connection = must_alloc(sizeof *connection);
    uv_stream_t *stream = (uv_stream_t *)&connection->pipe;
    uv_pipe_init(listener->loop, &connection->pipe, 0);
    stream->data = connection;
    connection->all = connections;
    connection->unfinished_frame.connection = connection;
    connection->unread_replies.connection = connection;
    DL_APPEND(connections->list, connection);
    connections->count++;
    struct kiln_error error;
    if (uv_accept(listener, stream) != 0 ||
        uv_fileno((uv_handle_t *)stream, &connection->fd) != 0) {
        connection_close(connection);
    } else if (!dial_peer_is_own_user(connection->fd)) {
        error_set(&error, KILN_FORBIDDEN, "this daemon serves another user");
        close_with_error(connection, &error);
    } else if (connections->count > connections->max_count) {
        error_set(&error, KILN_BUSY, "the daemon has its %zu connections already; close some",
                  connections->max_count);
        close_with_error(connection, &error);
    }
    pump(connection);
}

void connections_drain(struct connections *connections, bool now)
{
    for (struct connection *each = connections->list; each; each = each->next) {
        each->draining = true;
        if (now)
            connection_close(each);
        pump(each);
    }
}

void connections_close_abandoned(struct connections *connections)
{
    for (struct connection *each = connections->list; each; each = each->next) {
        if (!each->reading && !has_listener(each))
            connection_close(each);
    }
}

/* A reply that is still waiting to be read shows life as well as a pulse would. A Unix socket takes
 * so small a write whole or not at all, so a pulse is never cut in two. */
void connections_pulse(struct connections *connections)
{
    char pulse[WIRE_HEADER_BYTES];
    wire_encode_header(&(struct wire_frame){.type = WIRE_PULSE}, pulse);
    for (struct connection *each = connections->list; each; each = each->next) {
        bool waits = each->tickets || each->reader.start < each->reader.end;
        if (waits && !each->replies && each->context && each->context->hello.pulse)
            uv_try_write((uv_stream_t *)&each->pipe, &(uv_buf_t){pulse, sizeof pulse}, 1);
    }
}
