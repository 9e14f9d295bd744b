#include "daemon/server/reply_queue.h"

#include <utlist.h>

enum { PARTS_PER_REPLY = 3, REPLIES_PER_WRITE = 128 };

struct outgoing {
    struct reply *reply;
    struct wire_frame frame;
    char header[WIRE_HEADER_BYTES];
    struct outgoing *prev, *next;
};

void reply_queue_add(struct reply_queue *replies, uint64_t id, struct reply *reply)
{
    struct outgoing *item = must(malloc(sizeof *item));
    item->reply = reply_ref(reply);
    item->frame = reply_frame(reply, id);
    wire_encode_header(&item->frame, item->header);
    DL_APPEND(replies->queue, item);
    replies->count++;
    replies->bytes += wire_size(&item->frame);
}

static void drop_first(struct reply_queue *replies, size_t count)
{
    for (; count > 0 && replies->queue; count--) {
        struct outgoing *item = replies->queue;
        DL_DELETE(replies->queue, item);
        replies->bytes -= wire_size(&item->frame);
        reply_unref(item->reply);
        free(item);
        replies->count--;
    }
}

static void on_write_done(uv_write_t *request, int status)
{
    struct reply_queue *replies = request->data;
    drop_first(replies, replies->writing);
    replies->writing = 0;
    replies->on_written(replies->stream, status == 0);
}

static unsigned gather(const struct reply_queue *replies, uv_buf_t *parts)
{
    unsigned count = 0;
    for (struct outgoing *item = replies->queue;
         item && count < REPLIES_PER_WRITE * PARTS_PER_REPLY; item = item->next) {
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

bool reply_queue_flush(struct reply_queue *replies)
{
    while (replies->queue && replies->writing == 0) {
        uv_buf_t parts[REPLIES_PER_WRITE * PARTS_PER_REPLY];
        unsigned count = gather(replies, parts);
        int written = uv_try_write(replies->stream, parts, count);
        if (written < 0 && written != UV_EAGAIN)
            return false;
        unsigned first = skip_written(parts, count, written > 0 ? (size_t)written : 0);
        if (first == count) {
            drop_first(replies, count / PARTS_PER_REPLY);
            continue;
        }
        replies->request.data = replies;
        if (uv_write(&replies->request, replies->stream, parts + first, count - first,
                     on_write_done) != 0)
            return false;
        replies->writing = count / PARTS_PER_REPLY;
    }
    return true;
}

void reply_queue_pulse(struct reply_queue *replies)
{
    char header[WIRE_HEADER_BYTES];
    wire_encode_header(&(struct wire_frame){.type = WIRE_PULSE}, header);
    /* A Unix socket takes so small a write whole or not at all, so a pulse is never cut in two. */
    if (replies->count == 0)
        uv_try_write(replies->stream, &(uv_buf_t){header, sizeof header}, 1);
}

void reply_queue_clear(struct reply_queue *replies)
{
    drop_first(replies, replies->count);
}
