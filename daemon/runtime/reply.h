/* An answer that is ready to send. It is filled on one thread, then shared and never changed. */
#pragma once

#include "cache/tiers.h"
#include "client/protocol/wire.h"

/* As the field `cache` of a result spells each origin. */
extern const char *const origin_names[ORIGIN_COUNT];

struct reply {
    atomic_int references;
    enum kiln_status status;
    char *json;
    size_t json_size;
    struct entry *entry; /* The entry whose code is sent, or NULL. */

    /* The statistics count a result by these. */
    enum kiln_class reason;
    enum origin origin;
    bool is_for_drop_in;
};

/* Returns a reply with the status KILN_OK. The caller holds the one reference. */
struct reply *reply_new(const json_t *fields);
struct reply *reply_from_error(const struct kiln_error *error);
struct reply *reply_ref(struct reply *reply);
void reply_unref(struct reply *reply); /* Accepts NULL. */

struct wire_frame reply_frame(const struct reply *reply, uint64_t id);
