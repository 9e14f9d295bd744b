#include "cache/store/store.h"

#include "cache/store/tombstones.h"
#include "client/base/base.h"
#include "client/base/clock.h"

/* Each edit of a header leaves an entry for the same request, and a miss would read them all. */
enum { MAX_OFFERED = 64 };

static struct entry *load_entry(struct sql *store, int64_t id)
{
    sqlite3_stmt *row = sql_query(store, "SELECT packed FROM payloads WHERE id = ?", "i", id);
    if (!sql_next(store, row))
        return NULL;
    const void *packed = sqlite3_column_blob(row, 0);
    struct entry *entry = entry_unpack(packed, (size_t)sqlite3_column_bytes(row, 0));
    sqlite3_reset(row);
    return entry;
}

struct entry *store_get(struct sql *store, const struct digest *key)
{
    int64_t id = sql_run(store, "SELECT id FROM entries WHERE key = ?", "d", key);
    struct entry *entry = id ? load_entry(store, id) : NULL;
    if (!entry || !digest_equals(&entry->key, key)) {
        entry_unref(entry);
        return NULL;
    }
    entry->compile_ms = sql_run(store, "SELECT compile_ms FROM entries WHERE id = ?", "i", id);
    return entry;
}

static bool row_serves(const char *arch, const struct target *wanted)
{
    struct target built;
    return arch && target_parse(arch, &built, NULL) && target_serves(&built, wanted);
}

void store_search(struct sql *store, struct query *query)
{
    sqlite3_stmt *rows = sql_query(store,
                                   "SELECT id, arch, compile_ms FROM entries WHERE request = ?"
                                   " ORDER BY arch = ? DESC, used_ms DESC",
                                   "dt", &query->request, query->target->id);
    int offered = 0;
    while (offered < MAX_OFFERED && !query_is_settled(query) && sql_next(store, rows)) {
        if (!row_serves(sql_column_text(rows, 1), query->target))
            continue;
        struct entry *entry = load_entry(store, sqlite3_column_int64(rows, 0));
        if (!entry)
            continue;
        entry->compile_ms = sqlite3_column_int64(rows, 2);
        query_offer(query, entry);
        offered++;
    }
    sqlite3_reset(rows);
}

/* Reads one row's packed JSON. */
static json_t *load_json(struct sql *store, sqlite3_stmt *row)
{
    if (!sql_next(store, row))
        return NULL;
    const void *packed = sqlite3_column_blob(row, 0);
    json_t *value = blob_unpack_json(packed, (size_t)sqlite3_column_bytes(row, 0));
    sqlite3_reset(row);
    return value;
}

bool store_get_system_facts(struct sql *store, const struct digest *system,
                            struct string_map *facts)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT packed FROM system_facts WHERE digest = ?", "d", system);
    if (!sql_next(store, row))
        return false;
    const void *packed = sqlite3_column_blob(row, 0);
    bool intact = blob_unpack_facts(packed, (size_t)sqlite3_column_bytes(row, 0), system, facts);
    sqlite3_reset(row);
    return intact;
}

static bool has_system_facts(struct sql *store, const struct digest *system)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT packed FROM system_facts WHERE digest = ?", "d", system);
    if (!sql_next(store, row))
        return false;
    const void *packed = sqlite3_column_blob(row, 0);
    bool intact = blob_is_intact(packed, (size_t)sqlite3_column_bytes(row, 0));
    sqlite3_reset(row);
    return intact;
}

static void put_system_facts(struct sql *store, const struct digest *system,
                             const struct string_map *facts)
{
    if (has_system_facts(store, system))
        return;
    struct blob packed = blob_pack_facts(facts);
    sql_run(store, "DELETE FROM system_facts WHERE digest = ?", "d", system);
    sql_run(store, "INSERT INTO system_facts (digest, packed) VALUES (?, ?)", "db", system,
            &packed);
    free(packed.data);
}

static int64_t insert_row(struct sql *store, const struct entry *entry, int64_t bytes)
{
    const struct entry_labels *labels = &entry->labels;
    const char *failure = entry_failure(entry) ? kiln_class_name(entry_failure(entry)) : NULL;
    AUTO_FREE char *settings = entry_settings(entry);
    struct fingerprints fingerprints = fingerprints_of_entry(entry);
    int64_t now_ms = clock_wall_ms();
    return sql_run(
        store,
        "INSERT INTO entries (key, request, arch, system, kind, kernel, code, name, family,"
        "  variant, settings, toolchain, failure, bytes, compile_ms, created_ms, used_ms)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        "ddtdtddttttttiiii", &entry->key, &entry->request, entry->target.id, &entry->system,
        entry_kind_names[entry->kind], &fingerprints.of[FINGERPRINT_KERNEL],
        &fingerprints.of[FINGERPRINT_CODE], labels->name, labels->family, labels->variant, settings,
        labels->toolchain, failure, bytes, entry->compile_ms, now_ms, now_ms);
}

void store_put(struct sql *store, const struct entry *entry, const struct attachments *attachments)
{
    struct blob packed = entry_pack(entry);
    struct blob source = {0};
    if (attachments->source)
        source = blob_pack(attachments->source, strlen(attachments->source));

    store_remove(store, &entry->key);
    put_system_facts(store, &entry->system, attachments->system_facts);
    int64_t bytes = (int64_t)(packed.size + source.size);
    for (size_t i = 0; i < entry->parts.count; i++)
        bytes += entry->parts.items[i].file_digest ? entry->parts.items[i].size : 0;
    int64_t id = insert_row(store, entry, bytes);
    sql_run(store, "INSERT OR REPLACE INTO payloads (id, packed, source) VALUES (?, ?, ?)", "ibb",
            id, &packed, &source);
    free(packed.data);
    free(source.data);
}

void store_remove(struct sql *store, const struct digest *key)
{
    sql_run(store, "DELETE FROM entries WHERE key = ?", "d", key);
}

void store_mark_used(struct sql *store, const struct digest *key, int64_t used_ms, int64_t hits)
{
    sql_run(store, "UPDATE entries SET used_ms = max(used_ms, ?), hits = hits + ? WHERE key = ?",
            "iid", used_ms, hits, key);
}

/* By its row, so that one whose key is damaged goes too. */
static bool evict_oldest(struct sql *store, json_t *evicted)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT id, key FROM entries ORDER BY used_ms, id LIMIT 1", "");
    if (!sql_next(store, row))
        return false;
    int64_t id = sqlite3_column_int64(row, 0);
    struct digest key = {0};
    sql_column_digest(row, 1, &key);
    sqlite3_reset(row);
    tombstones_add(store, &key, DEPARTURE_EVICTED);
    json_array_append_new(evicted, digest_to_json(&key));
    return sql_run(store, "DELETE FROM entries WHERE id = ? RETURNING 1", "i", id);
}

json_t *store_evict(struct sql *store, int64_t max_bytes)
{
    json_t *evicted = json_array();
    while (store_totals(store).bytes > max_bytes && evict_oldest(store, evicted))
        continue;
    if (json_array_size(evicted) > 0)
        tombstones_trim(store, tombstones_limit(max_bytes));
    return evicted;
}

struct store_totals store_totals(struct sql *store)
{
    struct store_totals totals = {0};
    sqlite3_stmt *rows =
        sql_query(store,
                  "SELECT (SELECT entries FROM counts WHERE kind = 'kernel'),"
                  " (SELECT entries FROM counts WHERE kind = 'pch'), bytes FROM totals",
                  "");
    while (sql_next(store, rows)) {
        totals.entries = sqlite3_column_int64(rows, 0);
        totals.pchs = sqlite3_column_int64(rows, 1);
        totals.bytes = sqlite3_column_int64(rows, 2);
    }
    return totals;
}

bool store_get_toolchain(struct sql *store, const struct digest *stamps, struct digest *toolchain)
{
    json_auto_t *row = load_json(
        store, sql_query(store, "SELECT packed FROM toolchains WHERE stamps = ?", "d", stamps));
    return digest_from_hex(json_get_string(row, "digest"), toolchain);
}

void store_put_toolchain(struct sql *store, const struct digest *stamps,
                         const struct digest *toolchain)
{
    json_auto_t *row = json_pack("{s:o}", "digest", digest_to_json(toolchain));
    struct blob packed = blob_pack_json(row);
    sql_run(store, "INSERT OR REPLACE INTO toolchains (stamps, packed) VALUES (?, ?)", "db", stamps,
            &packed);
    free(packed.data);
}
