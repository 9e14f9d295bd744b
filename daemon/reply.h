/* An answer, ready to send. It is filled on one thread, then shared and never changed. */
#ifndef KILN_DAEMON_REPLY_H
#define KILN_DAEMON_REPLY_H

#include "cache/entry.h"
#include "client/wire.h"

/* Where a result came from, the cheapest first. One of several rungs reports the dearest. */
enum tier {
    TIER_HIT,
    TIER_BUNDLE,
    TIER_REMOTE,
    TIER_JOINED,
    TIER_MISS,
    TIER_COUNT,
};

/* As a result's `cache` spells it. */
const char *tier_name(enum tier tier);

struct reply {
    atomic_int references;
    enum kiln_status status;
    enum kiln_class reason;
    enum tier tier;
    bool verbatim;
    char *json;
    size_t json_size;
    struct entry *entry; /* Whose code is sent; may be NULL. */
};

/* Borrows both, and reads the status from `fields`. The caller holds the one reference. */
struct reply *reply_new(const json_t *fields, enum tier tier, struct entry *entry);
struct reply *reply_from_error(const struct kiln_error *error);

struct reply *reply_ref(struct reply *reply);
void reply_unref(struct reply *reply); /* Accepts NULL. */

struct wire_frame reply_frame(const struct reply *reply, uint64_t id);

#endif
