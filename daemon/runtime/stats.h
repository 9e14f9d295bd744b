/* The counters of `kiln stats`, since the daemon started. They belong to the event loop. */
#pragma once

#include "daemon/runtime/reply.h"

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

/* Adds the counters to `fields`, which must already hold "hiprtc" from pass_counts_read(). */
void stats_describe(const struct stats *stats, json_t *fields);
