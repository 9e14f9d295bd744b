#include "daemon/outflow.h"

#include "client/base/memory.h"

#include <utlist.h>

enum {
    PARTS_PER_REPLY = 3,
    REPLIES_PER_WRITE = 128
};

struct outgoing {
    struct reply *reply;
    struct wire_frame frame;
    char header[WIRE_HEADER_BYTES];
    struct outgoing *prev, *next;
};

void outflow_add(struct outflow *outflow, uint64_t id, struct reply *reply)
{
    struct outgoing *item = must(malloc(sizeof *item));
    item->reply = reply_ref(reply);
    item->frame = reply_frame(reply, id);
    wire_encode_header(&item->frame, item->header);
    DL_APPEND(outflow->queue, item);
    outflow->count++;
    outflow->bytes += wire_size(&item->frame);
}

static void drop_first(struct outflow *outflow, size_t count)
{
    for (; count > 0 && outflow->queue; count--) {
        struct outgoing *item = outflow->queue;
        DL_DELETE(outflow->queue, item);
        outflow->bytes -= wire_size(&item->frame);
        reply_unref(item->reply);
        free(item);
        outflow->count--;
    }
}

static void on_write_done(uv_write_t *request, int status)
{
    struct outflow *outflow = request->data;
    drop_first(outflow, outflow->writing);
    outflow->writing = 0;
    outflow->on_written(outflow->stream, status == 0);
}

static unsigned gather(const struct outflow *outflow, uv_buf_t *parts)
{
    unsigned count = 0;
    for (struct outgoing *item = outflow->queue;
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

bool outflow_flush(struct outflow *outflow)
{
    while (outflow->queue && outflow->writing == 0) {
        uv_buf_t parts[REPLIES_PER_WRITE * PARTS_PER_REPLY];
        unsigned count = gather(outflow, parts);
        int written = uv_try_write(outflow->stream, parts, count);
        if (written < 0 && written != UV_EAGAIN)
            return false;
        unsigned first = skip_written(parts, count, written > 0 ? (size_t)written : 0);
        if (first == count) {
            drop_first(outflow, count / PARTS_PER_REPLY);
            continue;
        }
        outflow->request.data = outflow;
        if (uv_write(&outflow->request, outflow->stream, parts + first, count - first,
                     on_write_done) != 0)
            return false;
        outflow->writing = count / PARTS_PER_REPLY;
    }
    return true;
}

void outflow_pulse(struct outflow *outflow)
{
    char header[WIRE_HEADER_BYTES];
    wire_encode_header(&(struct wire_frame){.type = WIRE_PULSE}, header);
    /* A local socket takes so few bytes whole or not at all. */
    if (outflow->count == 0)
        uv_try_write(outflow->stream, &(uv_buf_t){header, sizeof header}, 1);
}

void outflow_clear(struct outflow *outflow)
{
    drop_first(outflow, outflow->count);
}
