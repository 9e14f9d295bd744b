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
    bool is_probe; /* The answer to a probe is no kernel, and is not counted. */
};

/* Returns a reply with the status KILN_OK. The caller holds the one reference. */
struct reply *reply_new(const json_t *fields);
struct reply *reply_from_error(const struct kiln_error *error);
struct reply *reply_ref(struct reply *reply);
void reply_unref(struct reply *reply); /* Accepts NULL. */

struct wire_frame reply_frame(const struct reply *reply, uint64_t id);

/* The counters of `kiln stats`, since the daemon started. They belong to the event loop. */
struct stats {
    int64_t started_ms;
    int64_t requests;
    int64_t by_origin[ORIGIN_COUNT];
    int64_t fallbacks_by_class[KILN_BUSY + 1];
    int64_t errors_by_class[KILN_BUSY + 1];
    int64_t drop_in_served;
    int64_t drop_in_hits;
    int64_t saved_ms;
    int64_t compiles;
    int64_t compile_ms;
};

/* Counts the answer to a spec. */
void stats_count_reply(struct stats *stats, const struct reply *reply);
