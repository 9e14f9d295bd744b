/* The commands that take entries out of the store: remove and gc. */
#include "cache/collect.h"
#include "client/base/base.h"
#include "client/base/clock.h"
#include "daemon/commands/commands.h"

static bool is_in_memory(struct cache *cache, const struct digest *key)
{
    struct entry *entry = cache_get_from_memory(cache, key);
    entry_unref(entry);
    return entry != NULL;
}

/* A damaged entry can be removed too, so it is not read. */
static bool check_removable(const struct readers *readers, const struct digest *key,
                            struct kiln_error *error)
{
    for (size_t i = 0; i < readers->count; i++) {
        const struct reader *reader = &readers->items[i];
        if (sql_run(reader->sql, "SELECT 1 FROM entries WHERE key = ?", "d", key))
            return !reader->is_bundle ||
                   error_set(error, KILN_FORBIDDEN,
                             "%.12s is in the bundle %s, which is read-only; 'kiln block' stops it "
                             "from being served",
                             digest_to_hex(key).text, reader->path);
    }
    readers_explain_absence(readers, key, error);
    return false;
}

static bool find_removable(struct call *call, const struct readers *readers, const char *prefix,
                           struct digest *key)
{
    return (digest_from_hex(prefix, key) && is_in_memory(call->daemon->cache, key)) ||
           (readers_resolve(readers, NULL, prefix, key, &call->error) &&
            check_removable(readers, key, &call->error));
}

/* All are found before any goes, so that a mistake removes nothing. */
static json_t *find_all(struct call *call, const json_t *prefixes)
{
    json_auto_t *keys = json_array();
    json_auto_t *seen = json_object();
    struct readers readers;
    bool found = call_open_readers(call, &readers);
    for (size_t i = 0; found && i < json_array_size(prefixes); i++) {
        struct digest key = {0};
        found =
            find_removable(call, &readers, json_string_value(json_array_get(prefixes, i)), &key);
        struct digest_hex hex = digest_to_hex(&key);
        if (!json_object_get(seen, hex.text))
            json_array_append_new(keys, json_string(hex.text));
        json_object_set_new(seen, hex.text, json_true());
    }
    readers_clear(&readers);
    return found ? json_incref(keys) : NULL;
}

static void remove_entries(struct call *call)
{
    json_t *prefixes = NULL;
    if (!fields_strings(call->arguments, "keys", &prefixes, &call->error))
        return;
    json_auto_t *keys = find_all(call, prefixes);
    if (keys && collect_remove(call->daemon->cache, keys, DEPARTURE_REMOVED, &call->error))
        json_object_set(call->answer, "keys", keys);
}

const struct daemon_command daemon_remove = {"remove", remove_entries, NULL};

static void set_figure(struct call *call, const char *name, int64_t value)
{
    json_object_set_new(call->answer, name, json_integer(value));
}

static void sweep(struct call *call, const struct victims *victims, bool dry_run)
{
    struct cache *cache = call->daemon->cache;
    if (!dry_run && !collect_remove(cache, victims->keys, DEPARTURE_COLLECTED, &call->error))
        return;
    json_object_set_new(call->answer, "dry_run", json_boolean(dry_run));
    set_figure(call, "removed_entries", victims->totals.entries);
    set_figure(call, "removed_pchs", victims->totals.pchs);
    set_figure(call, "removed_bytes", victims->totals.bytes);
    set_figure(call, "removed_orphans", collect_orphans(cache, dry_run));
    if (!dry_run && !collect_space(cache, &call->error))
        return;
    struct store_totals left = cache_totals(cache);
    set_figure(call, "entries", left.entries);
    set_figure(call, "bytes", left.bytes);
    set_figure(call, "disk_bytes", collect_measure_bytes(cache));
    json_object_set(call->answer, "keys", victims->keys);
}

static void collect(struct call *call)
{
    struct cache *cache = call->daemon->cache;
    int64_t max_bytes = cache_max_bytes(cache);
    int64_t age_ms = -1;
    bool dry_run = false;
    struct victims victims = {0};
    if (fields_integer(call->arguments, "max_bytes", 0, INT64_MAX, &max_bytes, &call->error) &&
        fields_integer(call->arguments, "older_than_ms", 0, INT64_MAX, &age_ms, &call->error) &&
        fields_boolean(call->arguments, "dry_run", &dry_run, &call->error) &&
        collect_choose(cache, max_bytes, age_ms < 0 ? 0 : clock_wall_ms() + 1 - age_ms, &victims,
                       &call->error))
        sweep(call, &victims, dry_run);
    json_decref(victims.keys);
}

const struct daemon_command daemon_gc = {"gc", collect, NULL};
