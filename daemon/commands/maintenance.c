/* The commands that change what the store holds: remove, gc, repair and import. */
#include "cache/store/salvage.h"
#include "daemon/commands/commands.h"

/* ---- remove ---- */

/* The entry is not read, so that a damaged one can be removed too. */
static bool find_removable(struct call *call, const struct readers *readers, const char *prefix,
                           struct digest *key)
{
    AUTO_ENTRY *in_memory =
        digest_from_hex(prefix, key) ? memory_tier_get(&call->daemon->cache->memory, key) : NULL;
    if (in_memory)
        return true;
    if (!readers_resolve(readers, NULL, prefix, key, &call->error))
        return false;
    for (size_t i = 0; i < readers->count; i++) {
        const struct reader *reader = &readers->items[i];
        if (store_has(reader->sql, key))
            return !reader->is_bundle ||
                   error_set(&call->error, KILN_FORBIDDEN,
                             "%.12s is in the bundle %s, which is read-only; 'kiln block' stops it "
                             "from being served",
                             digest_to_hex(key).text, reader->path);
    }
    readers_explain_absence(readers, key, &call->error);
    return false;
}

static bool find_all_removable(struct call *call, struct key_list *keys)
{
    AUTO_STRINGS prefixes = {0};
    AUTO_READERS readers = {0};
    if (!fields_strings(call->arguments, "keys", &prefixes, &call->error) ||
        !call_open_readers(call, &readers))
        return false;
    AUTO_MAP seen = {0};
    STRINGS_FOR_EACH (prefix, &prefixes) {
        struct digest key;
        if (!find_removable(call, &readers, prefix, &key))
            return false;
        if (!map_find(&seen, digest_to_hex(&key).text))
            key_list_add(keys, &key);
        map_set(&seen, digest_to_hex(&key).text, NULL);
    }
    return true;
}

/* All keys are found before any entry is removed, so that a mistake removes nothing. */
static void remove_entries(struct call *call)
{
    struct cache *cache = call->daemon->cache;
    cache_check_store(cache);
    AUTO_KEYS keys = {0};
    if (find_all_removable(call, &keys) &&
        collect_remove(cache, &keys, REMOVAL_BY_RM, &call->error) &&
        collect_space(cache, &call->error))
        json_object_set_new(call->answer, "keys", codec_write(&key_list_codec, &keys));
}

const struct daemon_command daemon_remove = {"remove", .work = remove_entries};

/* ---- gc ---- */

/* Probes are collected like any other entry, but no report shows them. */
static json_t *list_without_probes(const struct cache *cache, const struct key_list *keys)
{
    AUTO_READERS store = {0};
    bool is_open = readers_add_store(&store, cache->folder, NULL);
    json_t *list = json_array();
    for (size_t i = 0; i < keys->count; i++) {
        const char *is_probe = "SELECT kind = 'probe' FROM entries WHERE key = ?";
        if (!is_open || !sql_run(store.items[0].sql, is_probe, "d", &keys->items[i]))
            json_array_append_new(list, digest_to_json(&keys->items[i]));
    }
    return list;
}

static void collect_garbage(struct call *call)
{
    struct cache *cache = call->daemon->cache;
    int64_t max_bytes = cache->max_bytes;
    int64_t age_ms = -1;
    bool dry_run = false;
    if (!fields_integer(call->arguments, "max_bytes", 0, INT64_MAX, &max_bytes, &call->error) ||
        !fields_integer(call->arguments, "older_than_ms", 0, INT64_MAX, &age_ms, &call->error) ||
        !fields_boolean(call->arguments, "dry_run", &dry_run, &call->error))
        return;

    if (!dry_run)
        collect_damaged(cache, max_bytes == 0);
    int64_t used_before_ms = age_ms < 0 ? 0 : clock_wall_ms() + 1 - age_ms;
    AUTO_KEYS keys = {0};
    struct store_totals removed = {0};
    if (!collect_choose(cache, max_bytes, used_before_ms, &keys, &removed, &call->error))
        return;
    json_object_set_new(call->answer, "keys", list_without_probes(cache, &keys));
    if (!dry_run && !collect_remove(cache, &keys, REMOVAL_BY_GC, &call->error))
        return;
    json_object_set_new(call->answer, "dry_run", json_boolean(dry_run));
    call_set_integer(call, "removed_entries", removed.entries[ENTRY_KERNEL]);
    call_set_integer(call, "removed_pchs", removed.entries[ENTRY_PCH]);
    call_set_integer(call, "removed_bytes", removed.bytes);
    call_set_integer(call, "removed_orphans", collect_orphans(cache, dry_run));
    if (!dry_run && !collect_space(cache, &call->error))
        return;

    struct store_totals left = cache_totals(cache);
    call_set_integer(call, "entries", left.entries[ENTRY_KERNEL]);
    call_set_integer(call, "bytes", left.bytes);
    call_set_integer(call, "disk_bytes", collect_measure_bytes(cache));
}

const struct daemon_command daemon_gc = {"gc", .work = collect_garbage};

/* ---- repair ---- */

static void remove_damaged_entries(struct cache *cache, const struct check *check,
                                   struct kiln_error *error)
{
    struct sql *store = cache_begin_write(cache, error);
    if (!store)
        return;
    check_repair(check, store);
    cache_commit(cache, error);

    AUTO_KEYS damaged = {0};
    for (size_t i = 0; i < check->problems.count; i++) {
        struct digest key;
        if (digest_from_hex(check->problems.items[i].key, &key))
            key_list_add(&damaged, &key);
    }
    cache_forget(cache, &damaged);
}

static void repair(struct call *call)
{
    struct cache *cache = call->daemon->cache;
    const char *path = cache->paths[STORE_DATABASE];
    struct check check = cache_examine(cache, true);
    if (!check.is_broken)
        remove_damaged_entries(cache, &check, &call->error);
    codec_clear(&problem_list_codec, &check.problems);
    if (!cache_check_salvage(cache, &call->error))
        return;

    AUTO_FREE char *outcome = salvage_describe(path);
    json_object_set_new(call->answer, "set_aside", json_boolean(outcome != NULL));
    json_object_set_new(call->answer, "salvage", text_to_json(outcome));
    schema_delete_damaged(path);
}

const struct daemon_command daemon_repair = {"repair", .work = repair};

/* ---- import ---- */

static void import_bundle(struct call *call, struct sql *bundle, const char *path)
{
    struct cache *cache = call->daemon->cache;
    struct kiln_error *error = &call->error;
    struct store_totals totals = store_totals(bundle);
    if (totals.bytes > cache->max_bytes) {
        error_set(error, KILN_TOO_LARGE,
                  "%s holds %" PRId64 " bytes, and the cache keeps %" PRId64
                  "; raise KILN_MAX_SIZE, or name the bundle in KILN_BUNDLES",
                  path, totals.bytes, cache->max_bytes);
        return;
    }

    int64_t added = 0;
    struct sql *store = cache_begin_write(cache, error);
    if (store)
        bundle_import(bundle, store, &added, error);
    if (!store || !cache_evict_and_commit(cache, store, error))
        error_prefix(error, "cannot import %s", path);
    cache->epoch++;
    call_set_integer(call, "entries", totals.entries[ENTRY_KERNEL]);
    call_set_integer(call, "added", added);
}

static void import(struct call *call)
{
    const char *path = json_get_string(call->arguments, "path");
    if (!context_check_shares_files(call->context, "import the bundle where the daemon runs",
                                    &call->error))
        return;
    if (!path || path[0] != '/') {
        error_set(&call->error, KILN_BAD_SPEC, "'path' must be a bundle's full path");
        return;
    }
    struct sql *bundle = bundle_open(path, &call->error);
    if (bundle)
        import_bundle(call, bundle, path);
    sql_close(bundle);
}

const struct daemon_command daemon_import = {"import", .work = import};
