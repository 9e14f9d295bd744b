/* The commands that are about the daemon itself: stats and stop. */
#include "daemon/commands/status.h"

#include "client/protocol/pass_counts.h"
#include "daemon/jobs/scheduler.h"

void call_describe_remote(struct call *call)
{
    const struct remote_options *options = &call->daemon->config->remote;
    json_t *state = json_null();
    if (call->daemon->remote)
        state = remote_describe(call->daemon->remote);
    else if (options->public_url)
        state = json_pack("{s:o, s:s, s:o}", "url", text_to_json(options->public_url), "state",
                          "misconfigured", "problem", text_to_json(options->problem.message));
    json_object_set_new(call->answer, "remote", state);
}

static void read_totals(struct call *call)
{
    struct cache *cache = call->daemon->cache;
    cache_flush(cache);
    struct store_totals totals = cache_totals(cache);
    call_set_integer(call, "entries", totals.entries[ENTRY_KERNEL]);
    call_set_integer(call, "pchs", totals.entries[ENTRY_PCH]);
    call_set_integer(call, "bytes", totals.bytes);
    call_set_integer(call, "max_bytes", cache->max_bytes);
    json_object_set_new(call->answer, "hiprtc", pass_counts_read(cache->folder, "hiprtc"));
    json_object_set_new(call->answer, "cc", pass_counts_read(cache->folder, "cc"));
}

/* Adds a field `name` that maps each failure class to its count, and returns their sum. */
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

static void read_counters(struct call *call)
{
    const struct stats *stats = &call->daemon->stats;
    json_t *fields = call->answer;
    const int64_t *origins = stats->by_origin;
    int64_t hits = origins[ORIGIN_CACHE] + origins[ORIGIN_BUNDLE] + origins[ORIGIN_REMOTE];
    double rate = stats->requests > 0 ? (double)hits / (double)stats->requests : 0;
    json_object_update_new(fields,
                           json_pack("{s:f, s:{s:I, s:I, s:I}}", "hit_rate", rate, "hits_by_tier",
                                     "store", (json_int_t)origins[ORIGIN_CACHE], "bundle",
                                     (json_int_t)origins[ORIGIN_BUNDLE], "remote",
                                     (json_int_t)origins[ORIGIN_REMOTE]));

    int64_t fallbacks = describe_classes(stats->fallbacks_by_class, "fallbacks_by_class", fields);
    int64_t errors = describe_classes(stats->errors_by_class, "errors_by_class", fields);
    call_set_integer(call, "pid", getpid());
    call_set_integer(call, "uptime_ms", clock_monotonic_ms() - stats->started_ms);
    call_set_integer(call, "requests", stats->requests);
    call_set_integer(call, "hits", hits);
    call_set_integer(call, "joined", stats->by_origin[ORIGIN_JOINED]);
    call_set_integer(call, "compiles", stats->compiles);
    call_set_integer(call, "compile_ms", stats->compile_ms);
    call_set_integer(call, "saved_ms", stats->saved_ms);
    call_set_integer(call, "errors", errors);
    call_set_integer(call, "fallbacks", fallbacks);
    json_object_update_new(json_object_get(fields, "hiprtc"),
                           json_pack("{s:I, s:I}", "served", (json_int_t)stats->drop_in_served,
                                     "hits", (json_int_t)stats->drop_in_hits));
    scheduler_describe(call->daemon->scheduler, fields);
    call_describe_remote(call);
}

const struct daemon_command daemon_stats = {"stats", read_totals, .complete = read_counters};

static void stop(struct call *call)
{
    call_set_integer(call, "pid", getpid());
    call->daemon->stop(call->daemon, STOP_SOON, "as a client asked");
}

const struct daemon_command daemon_stop = {"stop", .complete = stop};
