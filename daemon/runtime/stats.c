#include "daemon/runtime/stats.h"

#include "client/base/clock.h"
#include "client/protocol/pass_counts.h"

void stats_count_reply(struct stats *stats, const struct reply *reply)
{
    stats->requests++;
    stats->by_origin[reply->origin]++;
    if (reply->status == KILN_FALLBACK)
        stats->fallbacks_by_class[reply->reason]++;
    if (reply->status == KILN_ERROR)
        stats->errors_by_class[reply->reason]++;
    if (reply->entry && reply->origin != ORIGIN_COMPILE)
        stats->saved_ms += reply->entry->compile_ms;
    if (reply->is_for_drop_in && !pass_counts_includes(reply->reason)) {
        stats->drop_in_served++;
        stats->drop_in_hits += reply->origin < ORIGIN_JOINED;
    }
}

/* Adds a field `name` that maps each failure class to its count, and returns the sum of the
 * counts. */
static int64_t describe_classes(const int64_t *counts, const char *name, json_t *fields)
{
    json_t *by_class = json_object();
    int64_t sum = 0;
    for (size_t kind = 0; kind <= KILN_BUSY; kind++) {
        sum += counts[kind];
        if (counts[kind] > 0)
            json_object_set_new(by_class, kiln_class_name(kind), json_integer(counts[kind]));
    }
    json_object_set_new(fields, name, by_class);
    return sum;
}

static int64_t describe_hits(const struct stats *stats, json_t *fields)
{
    const int64_t *origins = stats->by_origin;
    int64_t hits = origins[ORIGIN_CACHE] + origins[ORIGIN_BUNDLE] + origins[ORIGIN_REMOTE];
    double rate = stats->requests > 0 ? (double)hits / (double)stats->requests : 0;
    json_object_update_new(fields,
                           json_pack("{s:f, s:{s:I, s:I, s:I}}", "hit_rate", rate, "hits_by_tier",
                                     "store", (json_int_t)origins[ORIGIN_CACHE], "bundle",
                                     (json_int_t)origins[ORIGIN_BUNDLE], "remote",
                                     (json_int_t)origins[ORIGIN_REMOTE]));
    return hits;
}

void stats_describe(const struct stats *stats, json_t *fields)
{
    int64_t hits = describe_hits(stats, fields);
    int64_t fallbacks = describe_classes(stats->fallbacks_by_class, "fallbacks_by_class", fields);
    int64_t errors = describe_classes(stats->errors_by_class, "errors_by_class", fields);
    const struct {
        const char *name;
        int64_t value;
    } figures[] = {
        {"pid", getpid()},
        {"uptime_ms", clock_monotonic_ms() - stats->started_ms},
        {"requests", stats->requests},
        {"hits", hits},
        {"joined", stats->by_origin[ORIGIN_JOINED]},
        {"compiles", stats->compiles},
        {"compile_ms", stats->compile_ms},
        {"saved_ms", stats->saved_ms},
        {"errors", errors},
        {"fallbacks", fallbacks},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_object_set_new(fields, figures[i].name, json_integer(figures[i].value));
    json_object_update_new(json_object_get(fields, "hiprtc"),
                           json_pack("{s:I, s:I}", "served", (json_int_t)stats->drop_in_served,
                                     "hits", (json_int_t)stats->drop_in_hits));
}
