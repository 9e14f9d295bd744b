#include "daemon/server/reply_queue.h"

#include "client/base/base.h"

#include <utlist.h>

enum { PARTS_PER_REPLY = 3, REPLIES_PER_WRITE = 128 };

struct outgoing {
    struct reply *reply;
    struct wire_frame frame;
    char header[WIRE_HEADER_BYTES];
    struct outgoing *prev, *next;
};

void reply_queue_add(struct reply_queue *reply_queue, uint64_t id, struct reply *reply)
{
    struct outgoing *item = must(malloc(sizeof *item));
    item->reply = reply_ref(reply);
    item->frame = reply_frame(reply, id);
    wire_encode_header(&item->frame, item->header);
    DL_APPEND(reply_queue->queue, item);
    reply_queue->count++;
    reply_queue->bytes += wire_size(&item->frame);
}

static void drop_first(struct reply_queue *reply_queue, size_t count)
{
    for (; count > 0 && reply_queue->queue; count--) {
        struct outgoing *item = reply_queue->queue;
        DL_DELETE(reply_queue->queue, item);
        reply_queue->bytes -= wire_size(&item->frame);
        reply_unref(item->reply);
        free(item);
        reply_queue->count--;
    }
}

static void on_write_done(uv_write_t *request, int status)
{
    struct reply_queue *reply_queue = request->data;
    drop_first(reply_queue, reply_queue->writing);
    reply_queue->writing = 0;
    reply_queue->on_written(reply_queue->stream, status == 0);
}

static unsigned gather(const struct reply_queue *reply_queue, uv_buf_t *parts)
{
    unsigned count = 0;
    for (struct outgoing *item = reply_queue->queue;
         item && count < REPLIES_PER_WRITE * PARTS_PER_REPLY; item = item->next) {
        parts[count++] = (uv_buf_t){item->header, sizeof item->header};
        parts[count++] = (uv_buf_t){(char *)item->frame.json, item->frame.json_size};
        parts[count++] = (uv_buf_t){(char *)item->frame.data, item->frame.data_size};
    }
    return count;
}

/* Returns the first part of which something is left. */
static unsigned skip_written(uv_buf_t *parts, unsigned count, size_t written)
{
    unsigned first = 0;
    for (; first < count && written >= parts[first].len; first++)
        written -= parts[first].len;
    if (first < count)
        parts[first] = (uv_buf_t){parts[first].base + written, parts[first].len - written};
    return first;
}

bool reply_queue_flush(struct reply_queue *reply_queue)
{
    while (reply_queue->queue && reply_queue->writing == 0) {
        uv_buf_t parts[REPLIES_PER_WRITE * PARTS_PER_REPLY];
        unsigned count = gather(reply_queue, parts);
        int written = uv_try_write(reply_queue->stream, parts, count);
        if (written < 0 && written != UV_EAGAIN)
            return false;
        unsigned first = skip_written(parts, count, written > 0 ? (size_t)written : 0);
        if (first == count) {
            drop_first(reply_queue, count / PARTS_PER_REPLY);
            continue;
        }
        reply_queue->request.data = reply_queue;
        if (uv_write(&reply_queue->request, reply_queue->stream, parts + first, count - first,
                     on_write_done) != 0)
            return false;
        reply_queue->writing = count / PARTS_PER_REPLY;
    }
    return true;
}

void reply_queue_pulse(struct reply_queue *reply_queue)
{
    char header[WIRE_HEADER_BYTES];
    wire_encode_header(&(struct wire_frame){.type = WIRE_PULSE}, header);
    /* A local socket takes so few bytes whole or not at all. */
    if (reply_queue->count == 0)
        uv_try_write(reply_queue->stream, &(uv_buf_t){header, sizeof header}, 1);
}

void reply_queue_clear(struct reply_queue *reply_queue)
{
    drop_first(reply_queue, reply_queue->count);
}
