#include "cache/cache.h"

#include "client/base/clock.h"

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
    pthread_mutex_lock(&cache->uses_lock);
    HASH_FIND(hh, cache->uses, key, sizeof *key, use);
    if (!use) {
        use = must_alloc(sizeof *use);
        use->key = *key;
        HASH_ADD(hh, cache->uses, key, sizeof *key, use);
    }
    use->last_ms = clock_wall_ms();
    use->count++;
    pthread_mutex_unlock(&cache->uses_lock);
}

/* Moves the hits that were counted to the store, or drops them if that is NULL. */
static void write_uses(struct cache *cache, struct sql *store)
{
    pthread_mutex_lock(&cache->uses_lock);
    struct use *use = cache->uses;
    HASH_CLEAR(hh, cache->uses);
    pthread_mutex_unlock(&cache->uses_lock);
    for (struct use *next; use; use = next) {
        next = use->hh.next;
        if (store)
            store_mark_used(store, &use->key, use->last_ms, use->count);
        free(use);
    }
}

void cache_flush(struct cache *cache)
{
    store_pool_check(cache->store);
    pthread_mutex_lock(&cache->uses_lock);
    bool has_uses = cache->uses != NULL;
    pthread_mutex_unlock(&cache->uses_lock);
    if (!has_uses)
        return;
    struct sql *store = store_pool_begin_write(cache->store, NULL);
    write_uses(cache, store);
    if (store)
        store_pool_commit(cache->store, NULL);
}

/* ---- The cache itself ---- */

static void on_store_lost(void *owner)
{
    struct cache *cache = owner;
    memory_tier_clear(&cache->memory);
    write_uses(cache, NULL);
    cache->epoch++;
}

struct cache *cache_open(const char *folder, int64_t max_bytes)
{
    struct cache *cache = must_alloc(sizeof *cache);
    *cache = (struct cache){
        .folder = must_copy(folder),
        .parts_folder = must_format("%s/" STORE_PARTS_FOLDER, folder),
        .max_bytes = max_bytes,
        .memory.lock = PTHREAD_MUTEX_INITIALIZER,
        .blocks = {.change_lock = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER},
        .uses_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    cache->blocks.cache_folder = cache->folder;
    cache->store = store_pool_open(folder, on_store_lost, cache);
    return cache;
}

void cache_close(struct cache *cache)
{
    cache_flush(cache);
    block_list_release(&cache->blocks.list);
    store_pool_close(cache->store);
    memory_tier_clear(&cache->memory);
    free(cache->parts_folder);
    free(cache->folder);
    free(cache);
}

bool cache_system_facts(struct cache *cache, const struct digest *system, struct string_map *facts)
{
    if (memory_tier_system_facts(&cache->memory, system, facts))
        return true;
    struct sql *store = store_pool_begin_read(cache->store, NULL);
    if (!store)
        return false;
    bool found = store_get_system_facts(store, system, facts);
    store_pool_end_read(cache->store, store, NULL);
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

bool cache_evict_and_commit(struct cache *cache, struct sql *store, struct kiln_error *error)
{
    AUTO_KEYS evicted = {0};
    store_evict(store, cache->max_bytes, &evicted);
    bool committed = store_pool_commit(cache->store, error);
    if (committed)
        cache_forget(cache, &evicted);
    return committed;
}

void cache_put(struct cache *cache, struct entry *entry, const struct string_map *system_facts,
               const char *source)
{
    store_pool_check(cache->store);
    memory_tier_add_system_facts(&cache->memory, &entry->system, system_facts);
    memory_tier_add(&cache->memory, entry);
    struct sql *store = entry->expires_ms == 0 ? store_pool_begin_write(cache->store, NULL) : NULL;
    if (!store)
        return;
    write_uses(cache, store);
    store_put(store, entry, system_facts, source);
    cache_evict_and_commit(cache, store, NULL);
}

struct store_totals cache_totals(struct cache *cache)
{
    struct sql *store = store_pool_begin_read(cache->store, NULL);
    if (!store)
        return (struct store_totals){0};
    struct store_totals totals = store_totals(store);
    store_pool_end_read(cache->store, store, NULL);
    return totals;
}
