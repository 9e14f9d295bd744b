/* The requests of one channel that await a reply, and the order in which to send them. */
#pragma once

#include "client/protocol/wire.h"

/* All zeros is an empty outbox. */
struct outbox {
    struct outbox_slot *slots; /* A request's id is its index here. */
    size_t slot_count;
    size_t first_free;
    size_t owed; /* Requests without a reply. */
    char *unsent;
    size_t unsent_start;
    size_t unsent_end;
    size_t unsent_capacity;
};

/* These fail only when memory runs out. */
bool outbox_add(struct outbox *outbox, const struct wire_frame *request, void *tag);
/* For a new connection: what is unsent becomes `hello`, then every request still owed. */
bool outbox_rewind(struct outbox *outbox, const char *hello);

/* Forgets the request that a reply answers. False if there is no such request. */
bool outbox_settle(struct outbox *outbox, uint64_t id, void **tag);

bool outbox_has_unsent(const struct outbox *outbox);

/* Sends what the socket takes without waiting. False if the connection is broken. */
bool outbox_send(struct outbox *outbox, int fd);

void outbox_clear(struct outbox *outbox);
