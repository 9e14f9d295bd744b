/* The command that explains a miss. It watches a real walk, so the two cannot disagree. */
#include "client/base/base.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/nearest.h"
#include "daemon/request/ladder_walk.h"

struct rehearsal {
    struct ladder_walk walk;
    struct readers readers;
    json_t *rungs;
    bool misses;
};

static json_t *add_rung(struct rehearsal *rehearsal, const char *cache)
{
    const struct ladder_walk *walk = &rehearsal->walk;
    const struct unit *unit = walk->spec.ladder.rungs[walk->rung].unit;
    json_t *rung = json_pack("{s:s, s:s?, s:s, s:s, s:n, s:n, s:n, s:[]}", "name", unit->name,
                             "template", unit->family, "variant", unit->variant, "cache", cache,
                             "key", "reason", "nearest", "differences");
    json_array_append_new(rehearsal->rungs, rung);
    return rung;
}

static json_t *add_miss(struct rehearsal *rehearsal)
{
    json_t *rung = add_rung(rehearsal, origin_names[ORIGIN_COMPILE]);
    nearest_describe(&rehearsal->readers, &rehearsal->walk.miss, rung);
    rehearsal->misses = true;
    return rung;
}

static void on_rung(struct ladder_walk *walk, enum kiln_class failure)
{
    const struct outcome *outcome = &walk->outcome;
    struct rehearsal *rehearsal = (struct rehearsal *)walk;
    bool misses = failure == KILN_FROZEN || failure == KILN_NO_TOOLCHAIN;
    json_t *rung =
        misses ? add_miss(rehearsal) : add_rung(rehearsal, origin_names[outcome->origin]);
    if (outcome->entry)
        json_object_set_new(rung, "key", digest_to_json(&outcome->entry->key));
    const struct result *result = &walk->result;
    if (failure != KILN_CLASS_NONE)
        json_object_set_new(
            rung, "reason",
            codec_write(&reason_codec, &result->attempts.items[result->attempts.count - 1].reason));
}

static void rehearse(struct call *call, struct rehearsal *rehearsal)
{
    struct ladder_walk *walk = &rehearsal->walk;
    struct reply *reply = ladder_walk_advance(walk);
    if (!reply) {
        add_miss(rehearsal);
    } else if (reply->status == KILN_ERROR && !failure_class(reply->reason)->falls_back) {
        json_auto_t *result = json_loadb(reply->json, reply->json_size, 0, NULL);
        error_from_json(&call->error, json_object_get(result, "reason"));
    }
    AUTO_FREE char *notice = result_notice(&walk->result);
    json_object_update_new(call->answer,
                           json_pack("{s:s, s:b, s:b, s:O, s:o*}", "arch", walk->spec.target.id,
                                     "misses", rehearsal->misses, "compiles", !reply, "rungs",
                                     rehearsal->rungs, "notice", text_to_json(notice)));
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
    ladder_walk_init(&rehearsal.walk, call->context, &frame);
    rehearsal.walk.on_rung = on_rung;
    if (call_open_readers(call, &rehearsal.readers))
        rehearse(call, &rehearsal);
    ladder_walk_clear(&rehearsal.walk);
    readers_clear(&rehearsal.readers);
    json_decref(rehearsal.rungs);
}

const struct daemon_command daemon_why = {"why", why, NULL};
