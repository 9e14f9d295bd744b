#include "daemon/stats.h"

#include "client/base/clock.h"
#include "client/base/memory.h"

#include <unistd.h>

void stats_count_reply(struct stats *stats, const struct reply *reply)
{
    stats->requests++;
    stats->by_tier[reply->tier]++;
    if (reply->status == KILN_FALLBACK)
        stats->fallbacks_by_class[reply->reason]++;
    if (reply->status == KILN_ERROR)
        stats->errors++;
    if (reply->entry && reply->tier != TIER_MISS)
        stats->saved_ms += reply->entry->compile_ms;
}

void stats_describe(const struct stats *stats, json_t *fields)
{
    json_t *by_class = json_object();
    int64_t fallbacks = 0;
    for (size_t kind = 0; kind < COUNT_OF(stats->fallbacks_by_class); kind++) {
        int64_t count = stats->fallbacks_by_class[kind];
        fallbacks += count;
        if (count > 0)
            json_object_set_new(by_class, kiln_class_name(kind), json_integer(count));
    }
    const int64_t *tiers = stats->by_tier;
    const struct {
        const char *name;
        int64_t value;
    } figures[] = {
        {"pid", getpid()},
        {"uptime_ms", clock_monotonic_ms() - stats->started_ms},
        {"requests", stats->requests},
        {"hits", tiers[TIER_HIT] + tiers[TIER_BUNDLE] + tiers[TIER_REMOTE]},
        {"joined", tiers[TIER_JOINED]},
        {"compiles", stats->compiles},
        {"compile_ms", stats->compile_ms},
        {"saved_ms", stats->saved_ms},
        {"errors", stats->errors},
        {"fallbacks", fallbacks},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_object_set_new(fields, figures[i].name, json_integer(figures[i].value));
    json_object_set_new(fields, "fallbacks_by_class", by_class);
}
