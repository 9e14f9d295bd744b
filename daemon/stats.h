/* What the daemon has done since it started. On the loop. */
#ifndef KILN_DAEMON_STATS_H
#define KILN_DAEMON_STATS_H

#include "daemon/reply.h"

struct stats {
    int64_t started_ms;
    int64_t requests;
    int64_t by_tier[TIER_COUNT];
    int64_t fallbacks_by_class[KILN_BUSY + 1];
    int64_t errors_by_class[KILN_BUSY + 1];
    int64_t verbatim_served;
    int64_t verbatim_hits;
    int64_t saved_ms;
    int64_t compiles;
    int64_t compile_ms;
};

/* Counts the answer to a spec. */
void stats_count_reply(struct stats *stats, const struct reply *reply);

/* `fields` has "hiprtc" already: see client/tally.h. */
void stats_describe(const struct stats *stats, json_t *fields);

#endif
