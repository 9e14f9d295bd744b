#include "client/connection/outbox.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LARGEST_KEPT_CAPACITY = 1 << 20 };

struct outbox_slot {
    char *frame; /* NULL in a free slot. */
    size_t size;
    void *tag;
    size_t next_free;
};

static char *extend_unsent(struct outbox *outbox, size_t size)
{
    if (outbox->unsent_end + size > outbox->unsent_capacity) {
        size_t capacity = 2 * outbox->unsent_capacity + size;
        char *bytes = realloc(outbox->unsent, capacity);
        if (!bytes)
            return NULL;
        outbox->unsent = bytes;
        outbox->unsent_capacity = capacity;
    }
    outbox->unsent_end += size;
    return outbox->unsent + outbox->unsent_end - size;
}

static bool enqueue(struct outbox *outbox, const char *frame, size_t size)
{
    char *space = extend_unsent(outbox, size);
    if (space)
        memcpy(space, frame, size);
    return space != NULL;
}

static bool add_slots(struct outbox *outbox)
{
    size_t count = 2 * outbox->slot_count + 1;
    struct outbox_slot *slots = reallocarray(outbox->slots, count, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = outbox->slot_count; i < count; i++)
        slots[i] = (struct outbox_slot){.next_free = i + 1};
    outbox->slots = slots;
    outbox->slot_count = count;
    return true;
}

bool outbox_add(struct outbox *outbox, const struct wire_frame *request, void *tag)
{
    if (outbox->first_free == outbox->slot_count && !add_slots(outbox))
        return false;
    struct wire_frame numbered = *request;
    numbered.id = outbox->first_free;
    size_t size = wire_size(&numbered);
    char *frame = malloc(size);
    if (frame)
        wire_encode(&numbered, frame);
    if (!frame || !enqueue(outbox, frame, size)) {
        free(frame);
        return false;
    }
    struct outbox_slot *slot = &outbox->slots[numbered.id];
    outbox->first_free = slot->next_free;
    outbox->owed++;
    *slot = (struct outbox_slot){.frame = frame, .size = size, .tag = tag};
    return true;
}

bool outbox_rewind(struct outbox *outbox, const char *hello)
{
    outbox->unsent_start = outbox->unsent_end = 0;
    struct wire_frame greeting = {.type = WIRE_HELLO, .json = hello, .json_size = strlen(hello)};
    char *space = extend_unsent(outbox, wire_size(&greeting));
    if (!space)
        return false;
    wire_encode(&greeting, space);
    for (size_t i = 0; i < outbox->slot_count; i++) {
        const struct outbox_slot *slot = &outbox->slots[i];
        if (slot->frame && !enqueue(outbox, slot->frame, slot->size))
            return false;
    }
    return true;
}

bool outbox_settle(struct outbox *outbox, uint64_t id, void **tag)
{
    if (id >= outbox->slot_count || !outbox->slots[id].frame)
        return false;
    struct outbox_slot *slot = &outbox->slots[id];
    *tag = slot->tag;
    free(slot->frame);
    *slot = (struct outbox_slot){.next_free = outbox->first_free};
    outbox->first_free = id;
    outbox->owed--;
    return true;
}

bool outbox_has_unsent(const struct outbox *outbox)
{
    return outbox->unsent_start < outbox->unsent_end;
}

bool outbox_send(struct outbox *outbox, int fd)
{
    while (outbox_has_unsent(outbox)) {
        ssize_t count = TEMP_FAILURE_RETRY(send(fd, outbox->unsent + outbox->unsent_start,
                                                outbox->unsent_end - outbox->unsent_start,
                                                MSG_DONTWAIT | MSG_NOSIGNAL));
        if (count < 0)
            return errno == EAGAIN;
        outbox->unsent_start += (size_t)count;
    }
    outbox->unsent_start = outbox->unsent_end = 0;
    if (outbox->unsent_capacity > LARGEST_KEPT_CAPACITY) {
        free(outbox->unsent);
        outbox->unsent = NULL;
        outbox->unsent_capacity = 0;
    }
    return true;
}

void outbox_clear(struct outbox *outbox)
{
    for (size_t i = 0; i < outbox->slot_count; i++)
        free(outbox->slots[i].frame);
    free(outbox->slots);
    free(outbox->unsent);
    *outbox = (struct outbox){0};
}
