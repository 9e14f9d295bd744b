/* The eviction and the garbage collection that cache.h declares. */
#include "cache/cache.h"

#include "cache/store/salvage.h"

#include <sys/statvfs.h>

enum {
    ENTRIES_PER_TRANSACTION = 512,
    ORPHAN_AFTER_MS = 60000 /* A file is written before its entry, so a new one is no orphan yet. */
};

#define DROP_SOME_FREE_PAGES "PRAGMA incremental_vacuum(2048)"

/* ---- Eviction ---- */

/* Leaves a failure in memory in place of an evicted precompiled header. Otherwise the next compile
 * would build the header again, only to have it evicted again. */
static void postpone_rebuild(struct cache *cache, struct entry_copy *pch)
{
    enum { POSTPONED_MS = 60 * 60 * 1000 };
    struct kiln_error why;
    error_set(&why, KILN_TOO_LARGE, "KILN_MAX_SIZE leaves no room for it");
    log_line("a precompiled header for %s is evicted: %s", pch->entry->target.id, why.message);
    reason_set(&pch->entry->report.reason, &why);
    pch->entry->expires_ms = clock_monotonic_ms() + POSTPONED_MS;
    for (size_t i = 0; i < pch->entry->parts.count; i++)
        codec_clear(&text_codec, &pch->entry->parts.items[i].file_digest);
    memory_tier_add_system_facts(&cache->memory, &pch->system, &pch->system_facts);
    memory_tier_add(&cache->memory, pch->entry);
}

bool cache_evict_and_commit(struct cache *cache, struct sql *store, struct kiln_error *error)
{
    AUTO_KEYS evicted = {0};
    AUTO_FREE struct entry_copy *pchs = NULL;
    size_t pch_count = 0;
    for (struct digest key; store_find_pch_to_evict(store, cache->max_bytes, &key);) {
        struct entry_copy *pch = APPEND(pchs, pch_count, (struct entry_copy){0});
        if (!entry_copy_load(pch, store, &key))
            entry_copy_clear(pch);
        store_delete(store, &key);
        key_list_add(&evicted, &key);
    }
    store_evict(store, cache->max_bytes, &evicted);
    bool committed = cache_commit(cache, error);
    if (committed)
        cache_forget(cache, &evicted);
    for (size_t i = 0; i < pch_count; i++) {
        if (committed && pchs[i].entry)
            postpone_rebuild(cache, &pchs[i]);
        entry_copy_clear(&pchs[i]);
    }
    return committed;
}

/* ---- Garbage collection ---- */

/* On a disk that was full from the start, the store could not be made, and so holds nothing. */
static bool is_unmade(const struct cache *cache)
{
    return stamp_of_path(cache->paths[STORE_DATABASE]).size == 0;
}

bool collect_choose(struct cache *cache, int64_t max_bytes, int64_t used_before_ms,
                    struct key_list *keys, struct store_totals *totals, struct kiln_error *error)
{
    cache_flush(cache);
    if (is_unmade(cache))
        return true;
    struct sql *store = cache_begin_read(cache, error);
    if (!store)
        return false;
    int64_t excess_bytes = store_totals(store).bytes - max_bytes;
    sqlite3_stmt *rows = sql_query(store,
                                   "SELECT key, used_ms, bytes, kind FROM entries"
                                   " ORDER BY used_ms >= ?, kind != 'pch', used_ms, id",
                                   "i", used_before_ms);
    while (sql_next(store, rows) &&
           (totals->bytes < excess_bytes || sqlite3_column_int64(rows, 1) < used_before_ms)) {
        struct digest key = sql_column_digest(rows, 0);
        if (!fingerprint_is_known(&key))
            continue;
        key_list_add(keys, &key);
        totals->bytes += sqlite3_column_int64(rows, 2);
        store_totals_add(totals, sql_column_text(rows, 3), 1);
    }
    sqlite3_reset(rows);
    return cache_end_read(cache, store, error);
}

/* Removes entries on a disk that has no room for the store's log. Writing in place is the less safe
 * way, so this also shrinks the file, and the next write can use the log again. */
static bool remove_in_place(struct cache *cache, const struct key_list *keys,
                            struct kiln_error *error)
{
    struct sql *store = cache_begin_write_in_place(cache, error);
    if (!store)
        return false;
    for (size_t i = 0; i < keys->count; i++)
        store_delete(store, &keys->items[i]);
    sql_script(store, DROP_SOME_FREE_PAGES);
    return cache_commit(cache, error);
}

bool collect_remove(struct cache *cache, const struct key_list *keys, enum removal cause,
                    struct kiln_error *error)
{
    for (size_t first = 0; first < keys->count; first += ENTRIES_PER_TRANSACTION) {
        size_t end = MIN(first + ENTRIES_PER_TRANSACTION, keys->count);
        struct key_list batch = {&keys->items[first], end - first};
        struct sql *store = cache_begin_write(cache, NULL);
        if (store)
            store_remove(store, keys, first, end, cause, cache->max_bytes);
        if (!(store && cache_commit(cache, NULL)) && !remove_in_place(cache, &batch, error))
            return false;
        cache_forget(cache, &batch);
        /* There may now be room for the precompiled headers that were evicted. */
        memory_tier_remove_failures(&cache->memory, ENTRY_PCH);
    }
    return true;
}

static bool is_orphan(struct sql *store, const char *path, const char *key_in_hex)
{
    struct digest key;
    bool has_entry = digest_from_hex(key_in_hex, &key) && store_has(store, &key);
    struct stamp stamp = stamp_of_path(path);
    return !has_entry && store->failure == SQLITE_OK && stamp.kind == STAMP_FILE &&
           clock_wall_ms() - stamp.modified_ns / 1000000 >= ORPHAN_AFTER_MS;
}

int64_t collect_orphans(struct cache *cache, bool dry_run)
{
    cache_check_store(cache); /* Until a salvage is done, every file would seem an orphan. */
    struct sql *store = cache_begin_read(cache, NULL);
    if (!store)
        return 0;
    AUTO_MAP files = {0};
    cache_list_part_files(cache, &files);
    int64_t count = 0;
    MAP_FOR_EACH (file, &files)
        count += is_orphan(store, file->key, file->value) && (dry_run || unlink(file->key) == 0);
    cache_end_read(cache, store, NULL);
    return count;
}

void collect_damaged(struct cache *cache, bool drops_unsaved)
{
    cache_check_store(cache);
    const char *path = cache->paths[STORE_DATABASE];
    if (!salvage_is_due(path))
        salvage_free_space(path);
    else if (drops_unsaved)
        schema_delete_damaged(path);
    /* A store that could not be made for lack of room can be made now. */
    if (cache_begin_write(cache, NULL))
        cache_commit(cache, NULL);
}

/* Whether the disk can take, twice over, every page that would have to move into a free one. */
static bool has_room_to_move_pages(const struct cache *cache, struct sql *store)
{
    int64_t free_pages = sql_run(store, "PRAGMA freelist_count", "");
    int64_t used_pages = sql_run(store, "PRAGMA page_count", "") - free_pages;
    int64_t bytes = MIN(free_pages, used_pages) * sql_run(store, "PRAGMA page_size", "");
    struct statvfs disk;
    return statvfs(cache->folder, &disk) == 0 &&
           (uint64_t)bytes < disk.f_bavail * disk.f_frsize / 2;
}

/* An incremental vacuum searches the list of free pages for each page that it drops, which is
 * quadratic. A full one, done by a commit, drops the list whole, but logs all its moves at once. */
static void drop_free_pages(const struct cache *cache, struct sql *store)
{
    if (has_room_to_move_pages(cache, store))
        sql_script(store, "PRAGMA auto_vacuum = FULL; COMMIT;"
                          "BEGIN IMMEDIATE; PRAGMA auto_vacuum = INCREMENTAL");
    else
        sql_script(store, DROP_SOME_FREE_PAGES);
}

static bool shrink_through_log(struct cache *cache, bool *is_done)
{
    struct sql *store = cache_begin_write(cache, NULL);
    if (!store)
        return false;
    int64_t free_pages = sql_run(store, "PRAGMA freelist_count", "");
    if (free_pages > 0)
        drop_free_pages(cache, store);
    *is_done = sql_run(store, "PRAGMA freelist_count", "") >= free_pages;
    /* The file is cut only when the log is folded into it, which no transaction can do. */
    if (*is_done)
        sql_script(store, "COMMIT; PRAGMA wal_checkpoint(TRUNCATE); BEGIN");
    return cache_commit(cache, NULL);
}

static bool shrink_in_place(struct cache *cache, bool *is_done, struct kiln_error *error)
{
    struct sql *store = cache_begin_write_in_place(cache, error);
    if (!store)
        return false;
    int64_t free_pages = sql_run(store, "PRAGMA freelist_count", "");
    sql_script(store, DROP_SOME_FREE_PAGES);
    *is_done = sql_run(store, "PRAGMA freelist_count", "") >= free_pages;
    return cache_commit(cache, error);
}

bool collect_space(struct cache *cache, struct kiln_error *error)
{
    for (bool is_done = is_unmade(cache); !is_done;) {
        if (!shrink_through_log(cache, &is_done) && !shrink_in_place(cache, &is_done, error))
            return false;
    }
    return true;
}

int64_t collect_measure_bytes(const struct cache *cache)
{
    int64_t bytes = stamp_of_path(cache->paths[STORE_DATABASE]).size +
                    stamp_of_path(cache->paths[STORE_LOG]).size;
    AUTO_MAP files = {0};
    cache_list_part_files(cache, &files);
    MAP_FOR_EACH (file, &files)
        bytes += stamp_of_path(file->key).size;
    return bytes;
}
