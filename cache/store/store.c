#include "cache/store/store.h"

#include "cache/entry/build_step.h"

/* Each edit of a header leaves an entry for the same request, and a miss would read them all. */
enum { MAX_OFFERED = 64 };

const struct codec key_list_codec = LIST_CODEC(&digest_codec);

void key_list_add(struct key_list *keys, const struct digest *key)
{
    APPEND(keys->items, keys->count, *key);
}

void key_list_clear(struct key_list *keys)
{
    codec_clear(&key_list_codec, keys);
}

/* ---- Reading ---- */

static struct entry *load_entry(struct sql *store, int64_t id)
{
    AUTO_BLOB packed = sql_first_blob(
        store, sql_query(store, "SELECT packed FROM payloads WHERE id = ?", "i", id));
    return entry_unpack(packed.data, packed.size);
}

struct entry *store_get(struct sql *store, const struct digest *key)
{
    int64_t id = sql_run(store, "SELECT id FROM entries WHERE key = ?", "d", key);
    AUTO_ENTRY *entry = id ? load_entry(store, id) : NULL;
    if (!entry || !digest_equals(&entry->key, key))
        return NULL;
    entry->compile_ms = sql_run(store, "SELECT compile_ms FROM entries WHERE id = ?", "i", id);
    return entry_ref(entry);
}

bool store_has(struct sql *store, const struct digest *key)
{
    return sql_run(store, "SELECT 1 FROM entries WHERE key = ?", "d", key);
}

void store_search(struct sql *store, struct query *query)
{
    sqlite3_stmt *rows = sql_query(store,
                                   "SELECT id, arch, compile_ms FROM entries WHERE request = ?"
                                   " ORDER BY arch = ? DESC, used_ms DESC",
                                   "dt", &query->request, query->target->id);
    int offered = 0;
    while (offered < MAX_OFFERED && !query_is_settled(query) && sql_next(store, rows)) {
        const char *arch = sql_column_text(rows, 1);
        struct target built;
        if (!arch || !target_parse(arch, &built, NULL) || !target_serves(&built, query->target))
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

static struct blob load_packed_facts(struct sql *store, const struct digest *system)
{
    return sql_first_blob(
        store, sql_query(store, "SELECT packed FROM system_facts WHERE digest = ?", "d", system));
}

bool store_get_system_facts(struct sql *store, const struct digest *system,
                            struct string_map *facts)
{
    AUTO_BLOB packed = load_packed_facts(store, system);
    return blob_unpack_facts(packed.data, packed.size, system, facts);
}

bool store_awaits_system_facts(struct sql *store, const struct digest *key)
{
    AUTO_ENTRY *entry = store_get(store, key);
    return entry &&
           !sql_run(store, "SELECT 1 FROM system_facts WHERE digest = ?", "d", &entry->system);
}

void store_totals_add(struct store_totals *totals, const char *kind, int64_t entries)
{
    for (size_t i = 0; entry_kind_names[i]; i++) {
        if (text_equals(entry_kind_names[i], kind))
            totals->entries[i] += entries;
    }
}

static int64_t total_bytes(struct sql *store)
{
    return sql_run(store, "SELECT bytes FROM totals", "");
}

struct store_totals store_totals(struct sql *store)
{
    struct store_totals totals = {.bytes = total_bytes(store)};
    sqlite3_stmt *rows = sql_query(store, "SELECT kind, entries FROM counts", "");
    while (sql_next(store, rows))
        store_totals_add(&totals, sql_column_text(rows, 0), sqlite3_column_int64(rows, 1));
    return totals;
}

/* ---- Writing ---- */

void store_put_system_facts(struct sql *store, const struct digest *system,
                            const struct string_map *facts)
{
    AUTO_BLOB present = load_packed_facts(store, system);
    if (blob_is_intact(present.data, present.size))
        return;
    AUTO_BLOB packed = blob_pack_facts(facts);
    sql_run(store, "DELETE FROM system_facts WHERE digest = ?", "d", system);
    sql_run(store, "INSERT INTO system_facts (digest, packed) VALUES (?, ?)", "db", system,
            &packed);
}

static int64_t insert_row(struct sql *store, const struct entry *entry, int64_t bytes)
{
    const struct entry_labels *labels = &entry->labels;
    const char *failure = entry_failure(entry) ? kiln_class_name(entry_failure(entry)) : NULL;
    AUTO_FREE char *settings = build_step_settings(entry);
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

void store_put(struct sql *store, const struct entry *entry, const struct string_map *system_facts,
               const char *source)
{
    AUTO_BLOB packed_source = source ? blob_pack(source, strlen(source)) : (struct blob){0};
    AUTO_BLOB packed = entry_pack(entry);
    int64_t bytes = (int64_t)(packed.size + packed_source.size);
    for (size_t i = 0; i < entry->parts.count; i++)
        bytes += entry->parts.items[i].file_digest ? entry->parts.items[i].size : 0;

    store_delete(store, &entry->key);
    if (system_facts)
        store_put_system_facts(store, &entry->system, system_facts);
    int64_t id = insert_row(store, entry, bytes);
    sql_run(store, "INSERT OR REPLACE INTO payloads (id, packed, source) VALUES (?, ?, ?)", "ibb",
            id, &packed, &packed_source);
}

void store_mark_used(struct sql *store, const struct digest *key, int64_t used_ms, int64_t hits)
{
    sql_run(store, "UPDATE entries SET used_ms = max(used_ms, ?), hits = hits + ? WHERE key = ?",
            "iid", used_ms, hits, key);
}

/* ---- Copying from one file to another ---- */

void entry_copy_clear(struct entry_copy *copy)
{
    entry_unref(copy->entry);
    free(copy->source);
    map_clear(&copy->system_facts);
    *copy = (struct entry_copy){0};
}

static bool load_facts_unless_held(struct entry_copy *copy, struct sql *from)
{
    const struct digest *system = &copy->entry->system;
    if (digest_equals(&copy->system, system))
        return true;
    map_clear(&copy->system_facts);
    bool found = store_get_system_facts(from, system, &copy->system_facts);
    copy->system = found ? *system : (struct digest){0};
    return found;
}

bool entry_copy_load(struct entry_copy *copy, struct sql *from, const struct digest *key)
{
    entry_unref(copy->entry);
    free(copy->source);
    sqlite3_stmt *row =
        sql_query(from, "SELECT packed, source FROM entries JOIN payloads USING (id) WHERE key = ?",
                  "d", key);
    bool found = sql_next(from, row);
    const void *packed = found ? sqlite3_column_blob(row, 0) : NULL;
    const void *source = found ? sqlite3_column_blob(row, 1) : NULL;
    copy->entry = entry_unpack(packed, (size_t)sqlite3_column_bytes(row, 0));
    copy->source = blob_unpack(source, (size_t)sqlite3_column_bytes(row, 1)).data;
    sqlite3_reset(row);
    bool is_intact = copy->entry && (copy->source || !source);
    return is_intact && digest_equals(&copy->entry->key, key) && load_facts_unless_held(copy, from);
}

/* ---- Removing, and tombstones ---- */

const char *const removal_names[] = {"evicted", "collected", "removed", NULL};
const char *const removal_phrases[] = {"evicted to keep the cache within KILN_MAX_SIZE",
                                       "evicted by 'kiln gc'", "removed by 'kiln rm'"};

/* A tombstone takes about 1 KB, which does not count towards the store's size limit. */
static int64_t max_tombstones(int64_t max_bytes)
{
    enum { FEWEST = 64, MOST = 4096, STORE_BYTES_FOR_EACH = 32 << 10 };
    return MAX(FEWEST, MIN(MOST, max_bytes / STORE_BYTES_FOR_EACH));
}

/* Call this before the entry is removed. Only an intact kernel leaves a tombstone. */
static void add_tombstone(struct sql *store, const struct digest *key, enum removal cause)
{
    AUTO_ENTRY *entry = store_get(store, key);
    if (!entry || entry->kind != ENTRY_KERNEL)
        return;
    struct fingerprints fingerprints = fingerprints_of_entry(entry);

    /* Nobody else holds this entry, so it can be cut down in place. Its key stays the same. */
    codec_clear(&kernel_list_codec, &entry->report.kernels);
    codec_clear(&map_codec, &entry->report.names);
    codec_clear(&text_codec, &entry->report.log);
    codec_clear(&text_codec, &entry->labels.manifest);
    for (size_t i = 0; i < entry->parts.count; i++)
        entry->parts.items[i].size = 0;
    AUTO_BLOB packed = entry_pack(entry);
    sql_run(store,
            "INSERT OR REPLACE INTO tombstones (key, request, code, cause, removed_ms, packed)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            "dddtib", key, &entry->request, &fingerprints.of[FINGERPRINT_CODE],
            removal_names[cause], clock_wall_ms(), &packed);
}

static void trim_tombstones(struct sql *store, int64_t max_bytes)
{
    sql_run(store, "DELETE FROM tombstones WHERE id <= (SELECT max(id) FROM tombstones) - ?", "i",
            max_tombstones(max_bytes));
}

struct tombstone store_get_tombstone(struct sql *store, const struct digest *key)
{
    struct tombstone tombstone = {0};
    sqlite3_stmt *row = sql_query(
        store, "SELECT packed, code, cause, removed_ms FROM tombstones WHERE key = ?", "d", key);
    if (!sql_next(store, row))
        return tombstone;
    const void *packed = sqlite3_column_blob(row, 0);
    tombstone.entry = entry_unpack(packed, (size_t)sqlite3_column_bytes(row, 0));
    if (tombstone.entry)
        tombstone.fingerprints = fingerprints_of_entry(tombstone.entry);
    tombstone.fingerprints.of[FINGERPRINT_CODE] = sql_column_digest(row, 1);
    for (enum removal cause = 0; removal_names[cause]; cause++) {
        if (text_equals(removal_names[cause], sql_column_text(row, 2)))
            tombstone.cause = cause;
    }
    tombstone.removed_ms = sqlite3_column_int64(row, 3);
    sqlite3_reset(row);
    return tombstone;
}

void store_delete(struct sql *store, const struct digest *key)
{
    sql_run(store, "DELETE FROM entries WHERE key = ?", "d", key);
}

void store_remove(struct sql *store, const struct key_list *keys, size_t first, size_t end,
                  enum removal cause, int64_t max_bytes)
{
    for (size_t i = first; i < end; i++) {
        /* The tombstones of the earlier keys in a long list would only be trimmed again. */
        if (keys->count - i <= (size_t)max_tombstones(max_bytes))
            add_tombstone(store, &keys->items[i], cause);
        store_delete(store, &keys->items[i]);
    }
    trim_tombstones(store, max_bytes);
}

/* The count is read first, so that a store which is full of kernels is not searched each time. */
bool store_find_pch_to_evict(struct sql *store, int64_t max_bytes, struct digest *key)
{
    struct store_totals totals = store_totals(store);
    if (totals.bytes <= max_bytes || totals.entries[ENTRY_PCH] <= 0)
        return false;
    sqlite3_stmt *row = sql_query(
        store, "SELECT key FROM entries WHERE kind = 'pch' ORDER BY +used_ms, id LIMIT 1", "");
    bool found = sql_next(store, row);
    *key = sql_column_digest(row, 0);
    sqlite3_reset(row);
    return found && store_has(store, key); /* A key that is damaged is left to store_evict(). */
}

/* The entry is deleted by its row id, so that this works even if its key is damaged. */
static bool evict_oldest(struct sql *store, struct key_list *evicted)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT id, key FROM entries ORDER BY used_ms, id LIMIT 1", "");
    if (!sql_next(store, row))
        return false;
    int64_t id = sqlite3_column_int64(row, 0);
    struct digest key = sql_column_digest(row, 1);
    sqlite3_reset(row);
    add_tombstone(store, &key, REMOVAL_EVICTED);
    key_list_add(evicted, &key);
    return sql_run(store, "DELETE FROM entries WHERE id = ? RETURNING 1", "i", id);
}

void store_evict(struct sql *store, int64_t max_bytes, struct key_list *evicted)
{
    while (total_bytes(store) > max_bytes && evict_oldest(store, evicted))
        continue;
    if (evicted->count > 0)
        trim_tombstones(store, max_bytes);
}

/* ---- Toolchains ---- */

bool store_get_toolchain(struct sql *store, const struct digest *stamps, struct digest *toolchain)
{
    AUTO_BLOB packed = sql_first_blob(
        store, sql_query(store, "SELECT packed FROM toolchains WHERE stamps = ?", "d", stamps));
    json_auto_t *record = blob_unpack_json(packed.data, packed.size);
    return digest_from_hex(json_get_string(record, "digest"), toolchain);
}

void store_put_toolchain(struct sql *store, const struct digest *stamps,
                         const struct digest *toolchain)
{
    json_auto_t *record = json_pack("{s:o}", "digest", digest_to_json(toolchain));
    AUTO_BLOB packed = blob_pack_json(record);
    sql_run(store, "INSERT OR REPLACE INTO toolchains (stamps, packed) VALUES (?, ?)", "db", stamps,
            &packed);
}
