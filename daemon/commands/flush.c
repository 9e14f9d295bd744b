/* The command `flush`, with which a prebuild makes sure that the remote has its results. */
#include "cache/remote/delivery.h"
#include "daemon/commands/status.h"

/* Loads an entry from wherever this client could have been served it. */
static bool load(struct call *call, const struct readers *readers, const struct digest *key,
                 struct entry_copy *copy)
{
    const struct tiers *tiers = &call->context->tiers;
    copy->entry = memory_tier_get(&tiers->cache->memory, key);
    if (copy->entry && entry_is_trusted(copy->entry, &tiers->secret) &&
        cache_system_facts(tiers->cache, &copy->entry->system, &copy->system_facts))
        return true;
    return readers_load(readers, key, copy, NULL) != NULL;
}

/* Every machine has the built-in references, so the remote need not. */
static bool is_reference(const struct readers *references, const struct digest *key)
{
    return references->count > 0 && store_has(references->items[0].sql, key);
}

/* The remote's threads fill in `not_taken` until the flush ends. So the reasons for the entries
 * that cannot even be sent are gathered apart, in `refusals`, and finish_flushing() adds them. */
static void deliver(struct call *call, const struct key_list *keys, json_t *refusals)
{
    struct remote *remote = call->context->tiers.remote;
    AUTO_READERS readers = {0};
    AUTO_READERS references = {0};
    if (!call_open_readers(call, &readers))
        return;
    readers.secret = call->context->tiers.secret;
    readers_add_served_bundles(&references, &(struct strings){0});
    if (remote)
        remote_forget_failures(remote);
    for (size_t i = 0; i < keys->count; i++) {
        const struct digest *key = &keys->items[i];
        AUTO_ENTRY_COPY copy = {0};
        if (is_reference(&references, key))
            continue;
        if (remote && load(call, &readers, key, &copy))
            remote_deliver(remote, copy.entry, &copy.system_facts,
                           json_object_get(call->answer, "not_taken"));
        else
            json_object_set_new(refusals, digest_to_hex(key).text,
                                text_to_json(remote
                                                 ? "it has left the cache; raise KILN_MAX_SIZE"
                                                 : call->daemon->config->remote.problem.message));
    }
}

static void flush(struct call *call)
{
    const struct config *config = call->daemon->config;
    cache_flush(call->daemon->cache);
    json_object_update_new(call->answer,
                           json_pack("{s:o, s:s, s:{}, s:{}}", "cache",
                                     text_to_json(config->cache_folder), "secret_id",
                                     call->context->tiers.secret.text, "not_taken", "not_sent"));
    AUTO_KEYS keys = {0};
    const json_t *named = json_object_get(call->arguments, "keys");
    if (named && !codec_read(&key_list_codec, named, &keys, &call->error))
        error_prefix(&call->error, "keys");
    else if (keys.count > 0 && call->context->uses_remote && !config->remote.read_only)
        deliver(call, &keys, json_object_get(call->answer, "not_sent"));
}

static void finish_flushing(struct call *call)
{
    json_object_update(json_object_get(call->answer, "not_taken"),
                       json_object_get(call->answer, "not_sent"));
    json_object_del(call->answer, "not_sent");
    call_describe_remote(call);
}

const struct daemon_command daemon_flush = {"flush", flush, finish_flushing, remote_flush};
