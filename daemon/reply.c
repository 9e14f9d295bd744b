#include "daemon/reply.h"

#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"

#include <string.h>

const char *tier_name(enum tier tier)
{
    static const char *const names[TIER_COUNT] = {
        [TIER_HIT] = "hit",       [TIER_BUNDLE] = "bundle", [TIER_REMOTE] = "remote",
        [TIER_JOINED] = "joined", [TIER_MISS] = "miss",
    };
    return names[tier];
}

struct reply *reply_new(const json_t *fields, enum tier tier, struct entry *entry)
{
    struct reply *reply = must_alloc(sizeof *reply);
    atomic_init(&reply->references, 1);
    const char *status = json_get_string(fields, "status");
    if (text_equals(status, "fallback"))
        reply->status = KILN_FALLBACK;
    else if (text_equals(status, "error"))
        reply->status = KILN_ERROR;
    reply->reason = failure_class_find(json_get_string(json_object_get(fields, "reason"), "class"));
    reply->tier = tier;
    reply->verbatim = json_get_boolean(fields, "verbatim");
    reply->json = must(json_dumps(fields, JSON_COMPACT));
    reply->json_size = strlen(reply->json);
    reply->entry = entry ? entry_ref(entry) : NULL;
    return reply;
}

struct reply *reply_from_error(const struct kiln_error *error)
{
    json_auto_t *fields =
        json_pack("{s:s, s:o}", "status", "error", "reason", error_to_json(error));
    return reply_new(fields, TIER_MISS, NULL);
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
    return (struct wire_frame){
        .type = WIRE_REPLY,
        .status = reply->status,
        .id = id,
        .json = reply->json,
        .json_size = reply->json_size,
        .data = reply->entry ? reply->entry->code.data : NULL,
        .data_size = reply->entry ? reply->entry->code.size : 0,
    };
}
