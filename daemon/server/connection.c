#include "daemon/server/connection.h"

#include "client/connection/dial.h"
#include "daemon/commands/commands.h"
#include "daemon/request/memo.h"
#include "daemon/request/request.h"
#include "daemon/request/result.h"
#include "daemon/server/reply_queue.h"

#include <poll.h>
#include <utlist.h>

/* When a client has this many requests and replies in flight, the daemon stops reading its
 * socket. */
enum { MAX_UNFINISHED = 1024, MAX_UNFINISHED_BYTES = 64 << 20 };

/* A ticket, and what its connection must remember about it. */
struct open_ticket {
    struct ticket ticket;
    struct connections *all;
    struct connection *connection; /* Not to be used once the ticket is abandoned. */
    struct open_ticket *prev, *next;
};

struct connection {
    uv_pipe_t pipe;
    int fd;
    struct connections *all;
    struct context *context; /* NULL until the client's hello has come. */
    struct wire_reader reader;
    struct reply_queue replies;
    struct charge unfinished_frame;
    struct charge unread_replies;
    struct open_ticket *tickets;
    size_t ticket_count;
    size_t ticket_bytes;
    bool reading;
    bool draining; /* It takes no more frames, and closes once all are answered. */
    struct connection *prev, *next;
};

static void pump(struct connection *connection);

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    while (connection->tickets) {
        struct open_ticket *open = connection->tickets;
        DL_DELETE(connection->tickets, open);
        open->ticket.is_abandoned = true;
        if (open->ticket.on_abandoned)
            open->ticket.on_abandoned(open->ticket.handler);
    }
    DL_DELETE(connection->all->list, connection);
    connection->all->quota.connections--;
    context_unref(connection->context);
    reply_queue_clear(&connection->replies);
    wire_reader_clear(&connection->reader);
    free(connection);
}

/* End of input, a failed write and shutdown all come here. */
static void connection_close(struct connection *connection)
{
    struct quota *quota = &connection->all->quota;
    charge_set(&quota->unfinished_frames, &connection->unfinished_frame, 0, false);
    charge_set(&quota->unread_replies, &connection->unread_replies, 0, false);
    if (!uv_is_closing((uv_handle_t *)&connection->pipe))
        uv_close((uv_handle_t *)&connection->pipe, on_closed);
}

static void close_with_error(struct connection *connection, const struct kiln_error *error)
{
    struct reply *reply = reply_from_error(error);
    reply_queue_add(&connection->replies, WIRE_ID_CLOSING, reply);
    reply_unref(reply);
    connection->draining = true;
}

static void on_evicted(void *owner, const struct kiln_error *why)
{
    struct connection *connection = owner;
    close_with_error(connection, why);
    reply_queue_flush(&connection->replies);
    connection_close(connection);
}

static void answer_ticket(struct ticket *ticket, struct reply *reply)
{
    AUTO_FREE struct open_ticket *open = (struct open_ticket *)ticket;
    struct connection *connection = open->connection;
    context_unref(ticket->context);
    free((char *)ticket->frame.json);
    free((char *)ticket->frame.data);
    open->all->quota.request_bytes -= wire_size(&ticket->frame);
    if (ticket->is_abandoned)
        return;
    DL_DELETE(connection->tickets, open);
    connection->ticket_count--;
    connection->ticket_bytes -= wire_size(&ticket->frame);
    reply_queue_add(&connection->replies, ticket->frame.id, reply);
    pump(connection);
}

static struct ticket *open_ticket(struct connection *connection, const struct wire_frame *frame)
{
    struct open_ticket *open = must_alloc(sizeof *open);
    open->all = connection->all;
    open->connection = connection;
    open->ticket = (struct ticket){connection->all->daemon, context_ref(connection->context),
                                   *frame, .answer = answer_ticket};
    open->ticket.frame.json = must_copy_bytes(frame->json, frame->json_size);
    open->ticket.frame.data = must_copy_bytes(frame->data, frame->data_size);
    DL_APPEND(connection->tickets, open);
    connection->ticket_count++;
    connection->ticket_bytes += wire_size(frame);
    connection->all->quota.request_bytes += wire_size(frame);
    return &open->ticket;
}

static void take_spec(struct connection *connection, const struct wire_frame *frame)
{
    struct daemon *daemon = connection->all->daemon;
    struct reply *known = memo_find(daemon->memo, connection->context, frame);
    struct kiln_error error;
    if (!known && quota_allows_request(&connection->all->quota, wire_size(frame), &error)) {
        request_start(open_ticket(connection, frame));
        return;
    }
    struct reply *reply = known ? reply_ref(known) : result_refusal(&error);
    stats_count_reply(&daemon->stats, reply);
    reply_queue_add(&connection->replies, frame->id, reply);
    reply_unref(reply);
}

static bool take_frame(struct connection *connection, const struct wire_frame *frame,
                       struct kiln_error *error)
{
    struct contexts *contexts = &connection->all->contexts;
    if (!connection->context && frame->type == WIRE_HELLO)
        connection->context = contexts_get(contexts, frame->json, frame->json_size, error);
    else if (connection->context && frame->type == WIRE_COMPILE)
        take_spec(connection, frame);
    else if (connection->context && frame->type == WIRE_COMMAND)
        commands_start(open_ticket(connection, frame));
    else
        return error_set(error, KILN_BAD_SPEC,
                         "unexpected frame of type %d: send one hello, then specs and commands",
                         frame->type);
    return connection->context != NULL;
}

static bool has_room(const struct connection *connection)
{
    return !connection->draining &&
           connection->ticket_bytes + connection->replies.bytes < MAX_UNFINISHED_BYTES &&
           connection->ticket_count + connection->replies.count < MAX_UNFINISHED;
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
        charge_set(&connection->all->quota.unfinished_frames, frame, frame->bytes, count > 0);
    } else if (count == UV_EOF && poll(&(struct pollfd){.fd = connection->fd}, 1, 0) == 0) {
        /* The client has closed only its sending side, and awaits its answers. */
        connection->draining = true;
    } else {
        connection_close(connection);
    }
    pump(connection);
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

static void account(struct connection *connection)
{
    struct quota *quota = &connection->all->quota;
    charge_set(&quota->unfinished_frames, &connection->unfinished_frame,
               wire_reader_trim(&connection->reader), false);
    charge_set(&quota->unread_replies, &connection->unread_replies, connection->replies.bytes,
               connection->replies.bytes < connection->unread_replies.bytes);
    quota_enforce(quota);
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
        alive = reply_queue_flush(&connection->replies);
    } while (alive && !took_all && has_room(connection));

    set_reading(connection, took_all);
    bool answered = connection->ticket_count + connection->replies.count == 0;
    if (!alive || (connection->draining && answered))
        connection_close(connection);
    else
        account(connection);
}

static void on_written(uv_stream_t *stream, bool ok)
{
    if (!ok)
        connection_close(stream->data);
    pump(stream->data);
}

void connections_accept(struct connections *connections, uv_stream_t *listener)
{
    struct connection *connection = must_alloc(sizeof *connection);
    uv_stream_t *stream = (uv_stream_t *)&connection->pipe;
    uv_pipe_init(listener->loop, &connection->pipe, 0);
    stream->data = connection;
    connection->all = connections;
    connection->replies = (struct reply_queue){.stream = stream, .on_written = on_written};
    connection->unfinished_frame = (struct charge){.on_evicted = on_evicted, .owner = connection};
    connection->unread_replies = connection->unfinished_frame;
    DL_APPEND(connections->list, connection);
    connections->quota.connections++;
    struct kiln_error error;
    if (uv_accept(listener, stream) != 0 ||
        uv_fileno((uv_handle_t *)stream, &connection->fd) != 0) {
        connection_close(connection);
    } else if (!dial_peer_is_own_user(connection->fd)) {
        error_set(&error, KILN_FORBIDDEN, "this daemon serves another user");
        close_with_error(connection, &error);
    } else if (!quota_allows_connections(&connections->quota, &error)) {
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

void connections_pulse(struct connections *connections)
{
    for (struct connection *each = connections->list; each; each = each->next) {
        bool waits = each->ticket_count > 0 || each->reader.start < each->reader.end;
        if (waits && each->context && each->context->hello.pulse)
            reply_queue_pulse(&each->replies);
    }
}
