/* The commands that block a kernel from being served, and that lift a block. */
#include "cache/entry/build_step.h"
#include "daemon/commands/commands.h"

/* Completes the fingerprints from the key among them, as far as the cache still knows the kernel.
 * Returns its entry or its tombstone's, which the caller releases, or NULL. */
static struct entry *look_up(struct cache *cache, const struct readers *readers,
                             const struct block_list *blocks, struct fingerprints *fingerprints)
{
    struct digest key = fingerprints->of[FINGERPRINT_KEY];
    struct entry *entry = memory_tier_get(&cache->memory, &key);
    for (size_t i = 0; i < readers->count && !entry; i++)
        entry = store_get(readers->items[i].sql, &key);
    if (entry) {
        *fingerprints = fingerprints_of_entry(entry);
        return entry;
    }
    /* A block keeps a kernel's fingerprints even after its entry and its tombstone have gone. */
    struct tombstone tombstone = readers_get_tombstone(readers, &key);
    const struct block *block = block_list_find(blocks, fingerprints);
    if (tombstone.entry)
        *fingerprints = tombstone.fingerprints;
    else if (block)
        *fingerprints = block->fingerprints;
    return tombstone.entry;
}

/* Finds the kernel that the call's `key` means. *entry may stay NULL. With `takes_unknown_key`, any
 * whole key is accepted, since a kernel that cannot be cached is known by nothing else. */
static bool find_kernel(struct call *call, bool takes_unknown_key,
                        struct fingerprints *fingerprints, struct entry **entry)
{
    struct cache *cache = call->daemon->cache;
    const char *prefix = call_key_prefix(call);
    AUTO_BLOCK_LIST *blocks = prefix ? block_state_read(call->context->blocks, &call->error) : NULL;
    AUTO_READERS readers = {0};
    if (!blocks || !call_open_readers(call, &readers))
        return false;
    struct digest *key = &fingerprints->of[FINGERPRINT_KEY];
    if (digest_from_hex(prefix, key)) {
        *entry = look_up(cache, &readers, blocks, fingerprints);
        if (*entry || takes_unknown_key)
            return true;
    }
    if (!readers_resolve(&readers, blocks, prefix, key, &call->error))
        return false;
    *entry = look_up(cache, &readers, blocks, fingerprints);
    return true;
}

/* The block borrows its texts from the entry. If it cannot be saved, it holds all the same. */
static void add_block(struct call *call, struct block block, const struct entry *entry)
{
    AUTO_FREE char *settings = entry ? build_step_settings(entry) : NULL;
    if (entry) {
        block.arch = (char *)entry->target.id;
        block.name = entry->labels.name;
        block.family = entry->labels.family;
        block.variant = entry->labels.variant;
        block.settings = settings;
        block.inputs = block.family ? NULL : entry->inputs;
    }
    json_object_update_new(call->answer, codec_write(&block_codec, &block));
    struct kiln_error problem;
    if (!block_state_add(call->context->blocks, &block, &problem))
        json_object_set_new(call->answer, "unsaved", error_to_json(&problem));
    call->daemon->cache->epoch++;
    log_line("%s: %.12s", block.class, json_get_string(call->answer, "key"));
}

static void block_kernel(struct call *call)
{
    const char *class = "blocked";
    const char *message = NULL;
    bool force = false;
    if (!fields_string(call->arguments, "class", &class, &call->error) ||
        !fields_string(call->arguments, "message", &message, &call->error) ||
        !fields_boolean(call->arguments, "force", &force, &call->error))
        return;
    enum kiln_class kind = failure_class_find(class);
    if (failure_class(kind)->remembered != REMEMBERED_UNTIL_LIFTED) {
        fields_unknown("class", class, (const char *const[]){"blocked", "mismatch", NULL},
                       &call->error);
        return;
    }

    struct block block = {.class = (char *)class, (char *)message, .created_ms = clock_wall_ms()};
    AUTO_ENTRY *entry = NULL;
    if (!find_kernel(call, force || kind == KILN_MISMATCH, &block.fingerprints, &entry))
        return;
    if (entry && entry->kind == ENTRY_PCH)
        error_set(&call->error, KILN_BAD_SPEC,
                  "that is a precompiled header, not a kernel; KILN_PCH=0 turns those off");
    else
        add_block(call, block, entry);
}

const struct daemon_command daemon_block = {"block", .work = block_kernel};

static void unblock_kernel(struct call *call)
{
    struct cache *cache = call->daemon->cache;
    struct fingerprints fingerprints = {0};
    AUTO_ENTRY *entry = NULL;
    if (!find_kernel(call, false, &fingerprints, &entry))
        return;
    AUTO_BLOCK_LIST *lifted = block_state_lift(call->context->blocks, &fingerprints, &call->error);
    cache->epoch++;
    if (!lifted)
        return;
    struct digest_hex key = digest_to_hex(&fingerprints.of[FINGERPRINT_KEY]);
    if (lifted->count > 0)
        log_line("unblocked: %.12s", key.text);
    json_object_set_new(call->answer, "key", json_string(key.text));
    json_object_set_new(call->answer, "lifted", codec_write(&block_list_codec, lifted));
}

const struct daemon_command daemon_unblock = {"unblock", .work = unblock_kernel};
