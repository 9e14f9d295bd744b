#include "cache/cache.h"

#include "cache/store/ownership.h"
#include "cache/store/salvage.h"

#include <dirent.h>

/* ---- Counting hits ---- */

/* The hits on one entry that the store does not know of yet. */
struct use {
    struct digest key;
    int64_t last_ms;
    int64_t count;
    UT_hash_handle hh;
};

void cache_note_use(struct cache *cache, const struct digest *key)
{
    struct use *use = NULL;
    pthread_mutex_lock(&cache->lock);
    HASH_FIND(hh, cache->uses, key, sizeof *key, use);
    if (!use) {
        use = must_alloc(sizeof *use);
        use->key = *key;
        HASH_ADD(hh, cache->uses, key, sizeof *key, use);
    }
    use->last_ms = clock_wall_ms();
    use->count++;
    pthread_mutex_unlock(&cache->lock);
}

/* Moves the hits that were counted to the store, or drops them if that is NULL. */
static void write_uses(struct cache *cache, struct sql *store)
{
    pthread_mutex_lock(&cache->lock);
    struct use *use = cache->uses;
    HASH_CLEAR(hh, cache->uses);
    pthread_mutex_unlock(&cache->lock);
    for (struct use *next; use; use = next) {
        next = use->hh.next;
        if (store)
            store_mark_used(store, &use->key, use->last_ms, use->count);
        free(use);
    }
}

/* ---- The connections to the store ---- */

/* Records what is wrong with the store, and copies it to `error`. NULL means that all is well. */
static void set_problem(struct cache *cache, const struct kiln_error *problem,
                        struct kiln_error *error)
{
    pthread_mutex_lock(&cache->lock);
    bool is_new = problem && !text_equals(problem->message, cache->problem.message);
    cache->problem = problem ? *problem : (struct kiln_error){0};
    pthread_mutex_unlock(&cache->lock);
    if (is_new)
        log_line("the store is not keeping up: %s", problem->message);
    if (problem && error)
        *error = *problem;
}

static void open_writer(struct cache *cache, struct kiln_error *error)
{
    struct kiln_error problem;
    if (file_make_folder(cache->folder, &problem) && ownership_check(cache->folder, &problem))
        cache->writer = schema_open_for_writing(cache->paths[STORE_DATABASE], &problem);
    if (!cache->writer) {
        set_problem(cache, &problem, error);
        return;
    }
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++)
        cache->inodes[file] = stamp_of_path(cache->paths[file]).inode;
    if (!cache->has_salvage_failed && salvage_is_due(cache->paths[STORE_DATABASE]))
        cache->is_salvage_due = true;
}

static struct sql *take_spare_reader(struct cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    struct sql *store = cache->spare_count > 0 ? cache->spare_readers[--cache->spare_count] : NULL;
    pthread_mutex_unlock(&cache->lock);
    return store;
}

static void close_spare_readers(struct cache *cache)
{
    for (struct sql *reader; (reader = take_spare_reader(cache));)
        sql_close(reader);
}

/* The writer is closed last, since only it can fold the log back into the database. */
static void close_connections(struct cache *cache)
{
    close_spare_readers(cache);
    sql_close(cache->writer);
    cache->writer = NULL;
    cache->inodes[STORE_DATABASE] = 0;
}

/* Whether one of the files that the writer has open is no longer at its path. */
static bool has_moved(struct cache *cache, enum store_file file)
{
    return cache->writer && stamp_of_path(cache->paths[file]).inode != cache->inodes[file];
}

/* Closes a store that is damaged or has moved, and empties memory if all that was stored is gone.
 * The caller holds the write lock. */
static void close_if_unusable(struct cache *cache)
{
    bool is_damaged = cache->is_damaged;
    if (is_damaged) {
        schema_set_aside(cache->paths[STORE_DATABASE]);
        cache->is_salvage_due = true;
        cache->is_damaged = false;
    }
    bool is_lost = has_moved(cache, STORE_DATABASE);
    /* A log that has outlived its database would be replayed into the next one. */
    for (enum store_file file = STORE_LOG; is_lost && file < STORE_FILE_COUNT; file++) {
        if (cache->inodes[file] != 0 && !has_moved(cache, file))
            unlink(cache->paths[file]);
    }
    if (is_damaged || is_lost || has_moved(cache, STORE_LOG) || has_moved(cache, STORE_LOG_INDEX))
        close_connections(cache);
    if (is_lost) {
        set_problem(cache, NULL, NULL);
        memory_tier_clear(&cache->memory);
        write_uses(cache, NULL);
        cache->epoch++;
    }
}

/* Lookups wait for a salvage, or they would compile what is about to be saved. One that fails is
 * not tried again unasked, since it would fill the disk again. The caller holds the write lock. */
static void salvage_if_due(struct cache *cache)
{
    if (!cache->is_salvage_due)
        return;
    if (!cache->writer)
        open_writer(cache, NULL);
    const char *path = cache->paths[STORE_DATABASE];
    if (cache->writer && salvage_is_due(path)) {
        struct kiln_error problem;
        cache->has_salvage_failed =
            !salvage_run(path, cache->writer, cache->parts_folder, &problem);
        set_problem(cache, cache->has_salvage_failed ? &problem : NULL, NULL);
        cache->epoch++;
    }
    cache->is_salvage_due = false;
}

void cache_check_store(struct cache *cache)
{
    uint64_t inode = cache->inodes[STORE_DATABASE];
    if (!cache->is_damaged && !cache->is_salvage_due &&
        (inode == 0 || stamp_of_watched_path(cache->paths[STORE_DATABASE]).inode == inode))
        return;
    pthread_mutex_lock(&cache->write_lock);
    close_if_unusable(cache);
    salvage_if_due(cache);
    pthread_mutex_unlock(&cache->write_lock);
}

/* Like sql_check(), but also records the problem, and marks a damaged store to be replaced. */
static bool check_connection(struct cache *cache, struct sql *store, struct kiln_error *error)
{
    if (sql_found_damage(store) && !sql_has_moved(store))
        cache->is_damaged = true;
    struct kiln_error problem;
    bool is_well = sql_check(store, &problem);
    if (!is_well)
        set_problem(cache, &problem, error);
    return is_well;
}

struct sql *cache_begin_read(struct cache *cache, struct kiln_error *error)
{
    struct sql *store = take_spare_reader(cache);
    const char *path = cache->paths[STORE_DATABASE];
    if (!store && !ownership_check(cache->folder, error))
        return NULL;
    if (!store)
        store = schema_open_for_reading(path, error);
    /* The writer remembers the store's first page, so only a new reader sees damage to it. */
    if (!store && cache->inodes[STORE_DATABASE] != 0 && schema_is_damaged(path))
        cache->is_damaged = true;
    return store;
}

bool cache_end_read(struct cache *cache, struct sql *store, struct kiln_error *error)
{
    /* A later write can look like damage to a snapshot, so its failures set no store aside. */
    bool is_well =
        store->is_snapshot ? sql_check(store, error) : check_connection(cache, store, error);
    bool is_reusable = is_well && !store->is_snapshot && !sql_has_moved(store);
    pthread_mutex_lock(&cache->lock);
    bool is_kept =
        is_reusable && !cache->is_in_place && cache->spare_count < CACHE_MAX_SPARE_READERS;
    if (is_kept)
        cache->spare_readers[cache->spare_count++] = store;
    pthread_mutex_unlock(&cache->lock);
    if (!is_kept)
        sql_close(store);
    return is_well;
}

struct sql *cache_begin_write(struct cache *cache, struct kiln_error *error)
{
    pthread_mutex_lock(&cache->write_lock);
    close_if_unusable(cache);
    if (cache->writer && schema_version(cache->writer) > SCHEMA_VERSION)
        close_connections(cache);
    if (!cache->writer)
        open_writer(cache, error);
    salvage_if_due(cache);
    if (!cache->writer) {
        pthread_mutex_unlock(&cache->write_lock);
        return NULL;
    }
    sql_run(cache->writer, "BEGIN IMMEDIATE", "");
    return cache->writer;
}

static void stop_writing_in_place(struct cache *cache)
{
    close_connections(cache);
    cache->is_in_place = false;
    open_writer(cache, NULL);
}

struct sql *cache_begin_write_in_place(struct cache *cache, struct kiln_error *error)
{
    pthread_mutex_lock(&cache->write_lock);
    cache->is_in_place = true;
    close_connections(cache);
    cache->writer = schema_open_in_place(cache->paths[STORE_DATABASE], error);
    if (!cache->writer) {
        stop_writing_in_place(cache);
        pthread_mutex_unlock(&cache->write_lock);
        return NULL;
    }
    sql_run(cache->writer, "BEGIN IMMEDIATE", "");
    return cache->writer;
}

bool cache_commit(struct cache *cache, struct kiln_error *error)
{
    sql_commit(cache->writer);
    bool committed = check_connection(cache, cache->writer, error);
    if (committed)
        set_problem(cache, NULL, NULL);
    /* A process that kept its lock through one wait may keep it for hours, so stop waiting. */
    sql_wait_for_locks(cache->writer, committed);
    if (cache->is_in_place)
        stop_writing_in_place(cache);
    pthread_mutex_unlock(&cache->write_lock);
    return committed;
}

bool cache_is_well(struct cache *cache, struct kiln_error *problem)
{
    pthread_mutex_lock(&cache->lock);
    *problem = cache->problem;
    pthread_mutex_unlock(&cache->lock);
    return problem->kind == KILN_CLASS_NONE;
}

/* ---- The cache itself ---- */

struct cache *cache_open(const char *folder, int64_t max_bytes)
{
    struct cache *cache = must_alloc(sizeof *cache);
    *cache = (struct cache){
        .folder = must_copy(folder),
        .parts_folder = must_format("%s/" STORE_PARTS_FOLDER, folder),
        .max_bytes = max_bytes,
        .memory.lock = PTHREAD_MUTEX_INITIALIZER,
        .write_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++)
        cache->paths[file] = must_format("%s/" STORE_FILE "%s", folder, store_file_suffixes[file]);
    open_writer(cache, NULL);
    return cache;
}

void cache_flush(struct cache *cache)
{
    cache_check_store(cache);
    pthread_mutex_lock(&cache->lock);
    bool has_uses = cache->uses != NULL;
    pthread_mutex_unlock(&cache->lock);
    if (!has_uses)
        return;
    struct sql *store = cache_begin_write(cache, NULL);
    write_uses(cache, store);
    if (store)
        cache_commit(cache, NULL);
}

void cache_close(struct cache *cache)
{
    cache_flush(cache);
    close_if_unusable(cache);
    close_connections(cache);
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++)
        free(cache->paths[file]);
    memory_tier_clear(&cache->memory);
    free(cache->parts_folder);
    free(cache->folder);
    free(cache);
}

void cache_search_store(struct cache *cache, struct query *query)
{
    for (int tries = 0; tries < 2; tries++) {
        struct sql *store = cache_begin_read(cache, NULL);
        if (store)
            store_search(store, query);
        if (store && cache_end_read(cache, store, NULL))
            return;
        cache_check_store(cache);
    }
}

struct check cache_examine(struct cache *cache, bool is_thorough)
{
    if (salvage_is_due(cache->paths[STORE_DATABASE]))
        cache->is_salvage_due = true;
    cache_check_store(cache);
    close_spare_readers(cache); /* They remember pages as they were. */
    struct check check = {0};
    struct sql *store = cache_begin_read(cache, NULL);
    if (store) {
        check = is_thorough ? check_run(store, cache->parts_folder) : check_quickly(store);
        if (check.is_broken && !store->is_snapshot && !sql_has_moved(store))
            cache->is_damaged = true;
        cache_end_read(cache, store, NULL);
    }
    cache_check_store(cache);
    return check;
}

bool cache_check_salvage(struct cache *cache, struct kiln_error *error)
{
    const char *path = cache->paths[STORE_DATABASE];
    if (!salvage_is_due(path))
        return true;
    return error_set(error, KILN_IO_ERROR,
                     "the store was damaged, and its entries could not all be copied out of "
                     "%s" STORE_DAMAGED_SUFFIX " (entries saved so far: %" PRId64 "); make room on "
                     "that disk and run 'kiln fsck --repair', or delete that file",
                     path, cache_totals(cache).entries[ENTRY_KERNEL]);
}

bool cache_system_facts(struct cache *cache, const struct digest *system, struct string_map *facts)
{
    if (memory_tier_system_facts(&cache->memory, system, facts))
        return true;
    struct sql *store = cache_begin_read(cache, NULL);
    if (!store)
        return false;
    bool found = store_get_system_facts(store, system, facts);
    cache_end_read(cache, store, NULL);
    if (found)
        memory_tier_add_system_facts(&cache->memory, system, facts);
    return found;
}

/* ---- Adding and dropping entries ---- */

/* A part's file is named KEY.PART, and has a further suffix while it is being written. */
void cache_list_part_files(const struct cache *cache, struct string_map *keys_by_path)
{
    DIR *folder = opendir(cache->parts_folder);
    if (!folder)
        return;
    for (const struct dirent *file; (file = readdir(folder));) {
        const char *name = file->d_name;
        if (strspn(name, "0123456789abcdef") != DIGEST_HEX_LENGTH || name[DIGEST_HEX_LENGTH] != '.')
            continue;
        AUTO_FREE char *path = must_format("%s/%s", cache->parts_folder, name);
        AUTO_FREE char *key = must_copy_bytes(name, DIGEST_HEX_LENGTH);
        map_set(keys_by_path, path, strchr(name, '.') == strrchr(name, '.') ? key : NULL);
    }
    closedir(folder);
}

/* The files are found by their names, because a damaged entry cannot say which parts it had. */
void cache_forget(struct cache *cache, const struct key_list *keys)
{
    if (keys->count == 0)
        return;
    AUTO_MAP removed = {0};
    for (size_t i = 0; i < keys->count; i++) {
        memory_tier_remove(&cache->memory, &keys->items[i]);
        map_set(&removed, digest_to_hex(&keys->items[i]).text, NULL);
    }
    AUTO_MAP files = {0};
    cache_list_part_files(cache, &files);
    MAP_FOR_EACH (file, &files) {
        if (file->value && map_find(&removed, file->value))
            unlink(file->key);
    }
    cache->epoch++;
}

void cache_put(struct cache *cache, struct entry *entry, const struct string_map *system_facts,
               const char *source)
{
    cache_check_store(cache);
    memory_tier_add_system_facts(&cache->memory, &entry->system, system_facts);
    memory_tier_add(&cache->memory, entry);
    struct sql *store = entry->expires_ms == 0 ? cache_begin_write(cache, NULL) : NULL;
    if (!store)
        return;
    write_uses(cache, store);
    store_put(store, entry, system_facts, source);
    cache_evict_and_commit(cache, store, NULL);
}

struct store_totals cache_totals(struct cache *cache)
{
    struct sql *store = cache_begin_read(cache, NULL);
    if (!store)
        return (struct store_totals){0};
    struct store_totals totals = store_totals(store);
    cache_end_read(cache, store, NULL);
    return totals;
}
