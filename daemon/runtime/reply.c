#include "daemon/runtime/reply.h"

#include "client/protocol/pass_counts.h"

const char *const origin_names[ORIGIN_COUNT] = {
    [ORIGIN_CACHE] = "hit",     [ORIGIN_BUNDLE] = "bundle", [ORIGIN_REMOTE] = "remote",
    [ORIGIN_JOINED] = "joined", [ORIGIN_COMPILE] = "miss",
};

struct reply *reply_new(const json_t *fields)
{
    struct reply *reply = must_alloc(sizeof *reply);
    atomic_init(&reply->references, 1);
    reply->json = must(json_dumps(fields, JSON_COMPACT));
    reply->json_size = strlen(reply->json);
    return reply;
}

struct reply *reply_from_error(const struct kiln_error *error)
{
    json_auto_t *fields =
        json_pack("{s:s, s:o}", "status", "error", "reason", error_to_json(error));
    struct reply *reply = reply_new(fields);
    reply->status = KILN_ERROR;
    return reply;
}

struct reply *reply_ref(struct reply *reply)
{
    atomic_fetch_add(&reply->references, 1);
    return reply;
}

void reply_unref(struct reply *reply)
{
    if (!reply || atomic_fetch_sub(&reply->references, 1) > 1)
        return;
    entry_unref(reply->entry);
    free(reply->json);
    free(reply);
}

struct wire_frame reply_frame(const struct reply *reply, uint64_t id)
{
    struct blob code = reply->entry ? entry_code(reply->entry) : (struct blob){0};
    return (struct wire_frame){WIRE_REPLY,       reply->status, id,       reply->json,
                               reply->json_size, code.data,     code.size};
}

void stats_count_reply(struct stats *stats, const struct reply *reply)
{
    if (reply->is_probe)
        return;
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
