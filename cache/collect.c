/* The garbage collection that cache.h declares. */
#include "cache/cache.h"

#include <sys/statvfs.h>

enum {
    ENTRIES_PER_TRANSACTION = 512,
    ORPHAN_AFTER_MS = 60000 /* A file is written before its entry, so a new one is no orphan yet. */
};

bool collect_choose(struct cache *cache, int64_t max_bytes, int64_t used_before_ms,
                    struct key_list *keys, struct store_totals *totals, struct kiln_error *error)
{
    cache_flush(cache);
    struct sql *store = cache_begin_read(cache, error);
    if (!store)
        return false;
    int64_t excess_bytes = store_totals(store).bytes - max_bytes;
    sqlite3_stmt *rows =
        sql_query(store, "SELECT key, used_ms, bytes, kind FROM entries ORDER BY used_ms, id", "");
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

bool collect_remove(struct cache *cache, const struct key_list *keys, enum removal cause,
                    struct kiln_error *error)
{
    for (size_t first = 0; first < keys->count; first += ENTRIES_PER_TRANSACTION) {
        size_t end = MIN(first + ENTRIES_PER_TRANSACTION, keys->count);
        struct sql *store = cache_begin_write(cache, error);
        if (!store)
            return false;
        store_remove(store, keys, first, end, cause, cache->max_bytes);
        if (!cache_commit(cache, error))
            return false;
        cache_forget(cache, &(struct key_list){&keys->items[first], end - first});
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
        sql_script(store, "PRAGMA incremental_vacuum(2048)");
}

bool collect_space(struct cache *cache, struct kiln_error *error)
{
    for (bool shrank = true; shrank;) {
        struct sql *store = cache_begin_write(cache, error);
        if (!store)
            return false;
        int64_t free_pages = sql_run(store, "PRAGMA freelist_count", "");
        drop_free_pages(cache, store);
        shrank = sql_run(store, "PRAGMA freelist_count", "") < free_pages;
        /* The file is cut only when the log is folded into it, which no transaction can do. */
        if (!shrank)
            sql_script(store, "COMMIT; PRAGMA wal_checkpoint(TRUNCATE); BEGIN");
        if (!cache_commit(cache, error))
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
