/* The command that explains a miss. It watches a real descent, so the two cannot disagree. */
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/error.h"
#include "daemon/commands/browse.h"
#include "daemon/request/descent.h"
#include "daemon/why/nearest.h"

#include <string.h>

struct rehearsal {
    struct descent descent;
    struct shelves shelves;
    json_t *rungs;
    bool misses;
};

static json_t *add_rung(struct rehearsal *rehearsal, const char *cache)
{
    const struct descent *descent = &rehearsal->descent;
    const struct unit *unit = descent->spec.ladder.rungs[descent->rung].unit;
    json_t *rung = json_pack("{s:s, s:s?, s:s, s:s, s:n, s:n, s:n, s:[]}", "name", unit->name,
                             "template", unit->family, "variant", unit->variant, "cache", cache,
                             "key", "reason", "nearest", "differences");
    json_array_append_new(rehearsal->rungs, rung);
    return rung;
}

static json_t *add_miss(struct rehearsal *rehearsal)
{
    json_t *rung = add_rung(rehearsal, tier_name(TIER_MISS));
    nearest_describe(&rehearsal->shelves, &rehearsal->descent.lookup, rung);
    rehearsal->misses = true;
    return rung;
}

static void on_rung(struct descent *descent, const struct outcome *outcome, enum kiln_class failure)
{
    struct rehearsal *rehearsal = (struct rehearsal *)descent;
    bool misses = failure == KILN_FROZEN || failure == KILN_NO_TOOLCHAIN;
    json_t *rung = misses ? add_miss(rehearsal) : add_rung(rehearsal, tier_name(outcome->tier));
    if (outcome->entry)
        json_object_set_new(rung, "key", digest_to_json(&outcome->entry->key));
    const json_t *attempts = json_object_get(descent->verdict.fields, "attempts");
    const json_t *last = json_array_get(attempts, json_array_size(attempts) - 1);
    if (failure != KILN_CLASS_NONE)
        json_object_set(rung, "reason", json_object_get(last, "reason"));
}

static void rehearse(struct call *call, struct rehearsal *rehearsal)
{
    struct descent *descent = &rehearsal->descent;
    struct reply *reply = descent_advance(descent);
    if (!reply) {
        add_miss(rehearsal);
    } else if (reply->status == KILN_ERROR && !failure_class(reply->reason)->falls_back) {
        json_auto_t *result = json_loadb(reply->json, reply->json_size, 0, NULL);
        error_from_json(&call->error, json_object_get(result, "reason"));
    }
    json_object_update_new(call->answer,
                           json_pack("{s:s, s:b, s:b, s:O, s:O*}", "arch", descent->spec.target.id,
                                     "misses", rehearsal->misses, "compiles", !reply, "rungs",
                                     rehearsal->rungs, "notice",
                                     json_object_get(descent->verdict.fields, "notice")));
    reply_unref(reply);
}

static void why(struct call *call)
{
    json_t *spec = NULL;
    const char *folder = "";
    if (!fields_object(call->arguments, "spec", &spec, &call->error) ||
        !fields_string(call->arguments, "folder", &folder, &call->error))
        return;
    AUTO_FREE char *text = spec ? must(json_dumps(spec, JSON_COMPACT)) : must_copy("{}");
    struct wire_frame frame = {
        .json = text, .json_size = strlen(text), .data = folder, .data_size = strlen(folder)};
    struct rehearsal rehearsal = {.rungs = json_array()};
    descent_init(&rehearsal.descent, call->ticket.context, &frame);
    rehearsal.descent.on_rung = on_rung;
    if (browse_open(call, &rehearsal.shelves))
        rehearse(call, &rehearsal);
    descent_clear(&rehearsal.descent);
    shelves_clear(&rehearsal.shelves);
    json_decref(rehearsal.rungs);
}

const struct daemon_command daemon_why = {"why", why, NULL};
