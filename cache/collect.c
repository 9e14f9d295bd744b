#include "cache/collect.h"

#include "client/base/base.h"
#include "client/base/clock.h"
#include "client/base/stamp.h"

#include "cache/store/schema.h"
#include <dirent.h>
#include <sys/statvfs.h>

enum {
    ENTRIES_PER_TRANSACTION = 512,
    ORPHAN_AFTER_MS = 60000 /* A file is written before its entry is. */
};

static bool explain_failure(struct cache *cache, struct kiln_error *error)
{
    if (disk_is_well(cache_disk(cache), error))
        error_set(error, KILN_IO_ERROR, "the store could not be used; see %s/kilnd.log",
                  cache_folder(cache));
    return false;
}

static void choose(struct sql *store, int64_t max_bytes, int64_t used_before_ms,
                   struct victims *victims)
{
    int64_t excess_bytes = store_totals(store).bytes - max_bytes;
    sqlite3_stmt *rows = sql_query(
        store, "SELECT key, used_ms, bytes, kind = 'pch' FROM entries ORDER BY used_ms, id", "");
    while (sql_next(store, rows) && (victims->totals.bytes < excess_bytes ||
                                     sqlite3_column_int64(rows, 1) < used_before_ms)) {
        struct digest key;
        if (!sql_column_digest(rows, 0, &key))
            continue;
        json_array_append_new(victims->keys, digest_to_json(&key));
        victims->totals.bytes += sqlite3_column_int64(rows, 2);
        ++*(sqlite3_column_int(rows, 3) ? &victims->totals.pchs : &victims->totals.entries);
    }
    sqlite3_reset(rows);
}

bool collect_choose(struct cache *cache, int64_t max_bytes, int64_t used_before_ms,
                    struct victims *victims, struct kiln_error *error)
{
    *victims = (struct victims){.keys = json_array()};
    cache_flush(cache);
    struct sql *store = disk_begin_read(cache_disk(cache));
    if (!store)
        return explain_failure(cache, error);
    choose(store, max_bytes, used_before_ms, victims);
    bool read = sql_failure(store) == SQLITE_OK;
    disk_end_read(cache_disk(cache), store);
    return read || explain_failure(cache, error);
}

static struct digest key_at(const json_t *keys, size_t index)
{
    struct digest key = {0};
    digest_from_hex(json_string_value(json_array_get(keys, index)), &key);
    return key;
}

static bool remove_some(struct cache *cache, const json_t *keys, size_t first, size_t end,
                        enum departure departure)
{
    int64_t kept = tombstones_limit(cache_max_bytes(cache));
    struct sql *store = disk_begin_write(cache_disk(cache));
    if (!store)
        return false;
    for (size_t i = first; i < end; i++) {
        struct digest key = key_at(keys, i);
        if (json_array_size(keys) - i <= (size_t)kept)
            tombstones_add(store, &key, departure);
        store_remove(store, &key);
    }
    tombstones_trim(store, kept);
    return disk_end_write(cache_disk(cache));
}

bool collect_remove(struct cache *cache, const json_t *keys, enum departure departure,
                    struct kiln_error *error)
{
    for (size_t done = 0; done < json_array_size(keys);) {
        size_t end = MIN(done + ENTRIES_PER_TRANSACTION, json_array_size(keys));
        if (!remove_some(cache, keys, done, end, departure))
            return explain_failure(cache, error);
        for (; done < end; done++) {
            struct digest key = key_at(keys, done);
            cache_forget(cache, &key);
        }
    }
    return true;
}

/* The regular files in the precompiled headers' folder, as an array of names. */
static json_t *list_pch_files(const struct cache *cache)
{
    json_t *names = json_array();
    DIR *folder = opendir(cache_pch_folder(cache));
    for (const struct dirent *file; folder && (file = readdir(folder));) {
        if (strstr(file->d_name, ".pch"))
            json_array_append_new(names, json_string(file->d_name));
    }
    if (folder)
        closedir(folder);
    return names;
}

static bool is_orphan(struct sql *store, const char *name, const struct stamp *stamp)
{
    AUTO_FREE char *hex = must_copy_bytes(name, strcspn(name, "."));
    struct digest key;
    if (stamp->kind != STAMP_FILE || !digest_from_hex(hex, &key) ||
        clock_wall_ms() - stamp->modified_ns / 1000000 < ORPHAN_AFTER_MS)
        return false;
    bool has_entry = text_ends_with(name, ".pch") &&
                     sql_run(store, "SELECT 1 FROM entries WHERE key = ?", "d", &key);
    return !has_entry && sql_failure(store) == SQLITE_OK;
}

int64_t collect_orphans(struct cache *cache, bool dry_run)
{
    json_auto_t *names = list_pch_files(cache);
    struct sql *store = disk_begin_read(cache_disk(cache));
    int64_t count = 0;
    for (size_t i = 0; store && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        AUTO_FREE char *path = must_format("%s/%s", cache_pch_folder(cache), name);
        struct stamp stamp = stamp_of_path(path);
        count += is_orphan(store, name, &stamp) && (dry_run || unlink(path) == 0);
    }
    if (store)
        disk_end_read(cache_disk(cache), store);
    return count;
}

/* Whether the disk can take, twice over, every page that would have to move into a free one. */
static bool has_room_to_move_pages(const struct cache *cache, struct sql *store)
{
    int64_t free_pages = sql_run(store, "PRAGMA freelist_count", "");
    int64_t used_pages = sql_run(store, "PRAGMA page_count", "") - free_pages;
    int64_t bytes = MIN(free_pages, used_pages) * sql_run(store, "PRAGMA page_size", "");
    struct statvfs disk;
    return statvfs(cache_folder(cache), &disk) == 0 &&
           (uint64_t)bytes < disk.f_bavail * disk.f_frsize / 2;
}

/*
 * An incremental vacuum searches the list of free pages for each page that it drops, which is
 * quadratic. A full one, done by a commit, drops the list whole, but logs all its moves at once.
 */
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
        struct sql *store = disk_begin_write(cache_disk(cache));
        if (!store)
            return explain_failure(cache, error);
        int64_t free_pages = sql_run(store, "PRAGMA freelist_count", "");
        drop_free_pages(cache, store);
        shrank = sql_run(store, "PRAGMA freelist_count", "") < free_pages;
        /* The file is cut only when the log is folded into it, which no transaction can do. */
        if (!shrank)
            sql_script(store, "COMMIT; PRAGMA wal_checkpoint(TRUNCATE); BEGIN");
        if (!disk_end_write(cache_disk(cache)))
            return explain_failure(cache, error);
    }
    return true;
}

static int64_t size_of_file(const char *folder, const char *name)
{
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    return stamp_of_path(path).size;
}

int64_t collect_measure_bytes(const struct cache *cache)
{
    int64_t bytes = size_of_file(cache_folder(cache), STORE_FILE) +
                    size_of_file(cache_folder(cache), STORE_FILE "-wal");
    json_auto_t *names = list_pch_files(cache);
    for (size_t i = 0; i < json_array_size(names); i++)
        bytes += size_of_file(cache_pch_folder(cache), json_string_value(json_array_get(names, i)));
    return bytes;
}
