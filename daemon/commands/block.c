/* The commands that switch a kernel off and on. */
#include "client/base/base.h"
#include "client/base/log.h"
#include "daemon/commands/commands.h"

/* The kernel that a call means, as far as it is known. */
struct kernel {
    struct fingerprints fingerprints;
    struct entry *entry; /* May be NULL. */
};

/* A block keeps the fingerprints of a kernel long after its entry and its tombstone have gone. */
static void recall(struct kernel *kernel, struct cache *cache, const struct readers *readers,
                   const json_t *blocks)
{
    struct digest key = kernel->fingerprints.of[FINGERPRINT_KEY];
    kernel->entry = cache_get_from_memory(cache, &key);
    for (size_t i = 0; i < readers->count && !kernel->entry; i++)
        kernel->entry = store_get(readers->items[i].sql, &key);
    if (kernel->entry) {
        kernel->fingerprints = fingerprints_of_entry(kernel->entry);
        return;
    }
    struct tombstone tombstone = readers_get_tombstone(readers, &key);
    const json_t *block = blocks_find(blocks, &kernel->fingerprints);
    kernel->entry = tombstone.entry;
    if (tombstone.entry)
        kernel->fingerprints = tombstone.fingerprints;
    else if (block)
        kernel->fingerprints = block_fingerprints(block);
}

/* With `by_key_alone`, a whole key is enough: what cannot be cached has nothing else. */
static bool find_kernel(struct call *call, bool by_key_alone, struct kernel *kernel)
{
    struct cache *cache = call->daemon->cache;
    const char *prefix = call_key_prefix(call);
    json_auto_t *blocks = prefix ? blocks_read(cache_blocks(cache), &call->error) : NULL;
    struct readers readers = {0};
    struct digest *key = &kernel->fingerprints.of[FINGERPRINT_KEY];
    bool found = blocks && call_open_readers(call, &readers);
    if (found && digest_from_hex(prefix, key))
        recall(kernel, cache, &readers, blocks);
    if (found && !kernel->entry && !(by_key_alone && digest_from_hex(prefix, key))) {
        found = readers_resolve(&readers, blocks_all(blocks), prefix, key, &call->error);
        if (found)
            recall(kernel, cache, &readers, blocks);
    }
    readers_clear(&readers);
    return found;
}

static bool read_class(struct call *call, enum kiln_class *kind)
{
    const char *name = "blocked";
    if (!fields_string(call->arguments, "class", &name, &call->error))
        return false;
    *kind = failure_class_find(name);
    return failure_class(*kind)->remembered == REMEMBERED_UNTIL_LIFTED ||
           fields_unknown("class", name, (const char *const[]){"blocked", "mismatch", NULL},
                          &call->error);
}

/* A list that cannot be saved is reported beside the block, which holds all the same. */
static void impose(struct call *call, json_t *block)
{
    struct cache *cache = call->daemon->cache;
    struct kiln_error problem;
    json_object_update(call->answer, block);
    if (!blocks_add(cache_blocks(cache), block, &problem))
        json_object_set_new(call->answer, "unsaved", error_to_json(&problem));
    cache_outdate(cache);
    log_line("%s: %.12s", json_get_string(block, "class"), json_get_string(block, "key"));
}

static void block(struct call *call)
{
    enum kiln_class kind = KILN_BLOCKED;
    const char *message = NULL;
    bool force = false;
    struct kernel kernel = {0};
    if (!read_class(call, &kind) ||
        !fields_string(call->arguments, "message", &message, &call->error) ||
        !fields_boolean(call->arguments, "force", &force, &call->error) ||
        !find_kernel(call, force || kind == KILN_MISMATCH, &kernel))
        return;
    json_auto_t *block = block_new(&kernel.fingerprints, kernel.entry, kind, message);
    if (kernel.entry && kernel.entry->kind == ENTRY_PCH)
        error_set(&call->error, KILN_BAD_SPEC,
                  "that is a precompiled header, not a kernel; KILN_PCH=0 turns those off");
    else
        impose(call, block);
    entry_unref(kernel.entry);
}

const struct daemon_command daemon_block = {"block", block, NULL};

static void unblock(struct call *call)
{
    struct cache *cache = call->daemon->cache;
    struct kernel kernel = {0};
    if (!find_kernel(call, false, &kernel))
        return;
    json_t *lifted = blocks_lift(cache_blocks(cache), &kernel.fingerprints, &call->error);
    struct digest_hex key = digest_to_hex(&kernel.fingerprints.of[FINGERPRINT_KEY]);
    if (json_array_size(lifted) > 0)
        log_line("unblocked: %.12s", key.text);
    json_object_set_new(call->answer, "key", json_string(key.text));
    json_object_set_new(call->answer, "lifted", lifted);
    cache_outdate(cache);
    entry_unref(kernel.entry);
}

const struct daemon_command daemon_unblock = {"unblock", unblock, NULL};
