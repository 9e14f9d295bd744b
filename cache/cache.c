#include "cache/cache.h"

#include "cache/hot.h"
#include "cache/store/usage.h"
#include "client/base/memory.h"

#include "cache/store/schema.h"
#include <pthread.h>
#include <unistd.h>

enum {
    HOT_BYTES = 12 << 20,
    MAX_KEPT_SYSTEM_FACTS = 8
};

struct cache {
    char *folder;
    char *pch_folder;
    int64_t max_bytes;
    _Atomic uint64_t epoch;
    struct hot *hot;
    struct disk *disk;
    struct usage *usage;
    struct blocks *blocks;
    pthread_mutex_t facts_lock;
    json_t *system_facts; /* The last few used, by digest, the oldest first. */
};

static void on_store_lost(void *owner)
{
    struct cache *cache = owner;
    hot_clear(cache->hot);
    usage_flush(cache->usage, NULL);
    cache->epoch++;
}

struct cache *cache_open(const char *folder, int64_t max_bytes)
{
    struct cache *cache = must_alloc(sizeof *cache);
    cache->folder = must_copy(folder);
    cache->pch_folder = must_format("%s/" STORE_PCH_FOLDER, folder);
    cache->max_bytes = max_bytes;
    cache->hot = hot_new(HOT_BYTES);
    cache->disk = disk_open(folder, on_store_lost, cache);
    cache->usage = usage_new();
    cache->blocks = blocks_new(folder);
    pthread_mutex_init(&cache->facts_lock, NULL);
    cache->system_facts = json_object();
    return cache;
}

void cache_close(struct cache *cache)
{
    cache_flush(cache);
    json_decref(cache->system_facts);
    pthread_mutex_destroy(&cache->facts_lock);
    blocks_free(cache->blocks);
    disk_close(cache->disk);
    usage_free(cache->usage);
    hot_free(cache->hot);
    free(cache->pch_folder);
    free(cache->folder);
    free(cache);
}

const char *cache_folder(const struct cache *cache)
{
    return cache->folder;
}

int64_t cache_max_bytes(const struct cache *cache)
{
    return cache->max_bytes;
}

struct disk *cache_disk(const struct cache *cache)
{
    return cache->disk;
}

uint64_t cache_epoch(const struct cache *cache)
{
    return cache->epoch;
}

void cache_outdate(struct cache *cache)
{
    cache->epoch++;
}

struct blocks *cache_blocks(const struct cache *cache)
{
    return cache->blocks;
}

struct entry *cache_get_from_memory(struct cache *cache, const struct digest *key)
{
    return hot_get(cache->hot, key);
}

void cache_note_use(struct cache *cache, const struct digest *key)
{
    usage_note(cache->usage, key);
}

const char *cache_pch_folder(const struct cache *cache)
{
    return cache->pch_folder;
}

char *cache_pch_path(const struct cache *cache, const struct digest *key)
{
    return must_format("%s/%s.pch", cache->pch_folder, digest_to_hex(key).text);
}

void cache_search(struct cache *cache, struct query *query)
{
    disk_check(cache->disk);
    hot_search(cache->hot, query);
    struct sql *store = query_is_settled(query) ? NULL : disk_begin_read(cache->disk);
    if (!store)
        return;
    store_search(store, query);
    disk_end_read(cache->disk, store);
    if (query->best)
        hot_add(cache->hot, query->best);
}

void cache_keep_system_facts(struct cache *cache, const struct digest *system, const json_t *facts)
{
    struct digest_hex name = digest_to_hex(system);
    pthread_mutex_lock(&cache->facts_lock);
    json_object_del(cache->system_facts, name.text);
    if (json_object_size(cache->system_facts) == MAX_KEPT_SYSTEM_FACTS)
        json_object_del(cache->system_facts,
                        json_object_iter_key(json_object_iter(cache->system_facts)));
    json_object_set(cache->system_facts, name.text, (json_t *)facts);
    pthread_mutex_unlock(&cache->facts_lock);
}

json_t *cache_system_facts(struct cache *cache, const struct digest *system)
{
    pthread_mutex_lock(&cache->facts_lock);
    json_t *facts = json_incref(json_object_get(cache->system_facts, digest_to_hex(system).text));
    pthread_mutex_unlock(&cache->facts_lock);
    struct sql *store = facts ? NULL : disk_begin_read(cache->disk);
    if (store) {
        facts = store_get_system_facts(store, system);
        disk_end_read(cache->disk, store);
    }
    if (facts)
        cache_keep_system_facts(cache, system, facts);
    return facts;
}

void cache_forget(struct cache *cache, const struct digest *key)
{
    AUTO_FREE char *pch_path = cache_pch_path(cache, key);
    unlink(pch_path);
    hot_remove(cache->hot, key);
    cache->epoch++;
}

static void evict_and_end_write(struct cache *cache, struct sql *store)
{
    json_auto_t *evicted = store_evict(store, cache->max_bytes);
    if (!disk_end_write(cache->disk))
        return;
    for (size_t i = 0; i < json_array_size(evicted); i++) {
        struct digest key;
        if (digest_from_hex(json_string_value(json_array_get(evicted, i)), &key))
            cache_forget(cache, &key);
    }
}

void cache_put(struct cache *cache, struct entry *entry, const struct attachments *attachments)
{
    disk_check(cache->disk);
    cache_keep_system_facts(cache, &entry->system, attachments->system_facts);
    hot_add(cache->hot, entry);
    struct sql *store = entry->expires_ms == 0 ? disk_begin_write(cache->disk) : NULL;
    if (!store)
        return;
    usage_flush(cache->usage, store);
    store_put(store, entry, attachments);
    evict_and_end_write(cache, store);
}

void cache_note_import(struct cache *cache)
{
    struct sql *store = disk_begin_write(cache->disk);
    if (store)
        evict_and_end_write(cache, store);
    cache->epoch++;
}

void cache_flush(struct cache *cache)
{
    disk_check(cache->disk);
    if (usage_is_empty(cache->usage))
        return;
    struct sql *store = disk_begin_write(cache->disk);
    usage_flush(cache->usage, store);
    if (store)
        disk_end_write(cache->disk);
}

struct store_totals cache_totals(struct cache *cache)
{
    struct sql *store = disk_begin_read(cache->disk);
    if (!store)
        return (struct store_totals){0};
    struct store_totals totals = store_totals(store);
    disk_end_read(cache->disk, store);
    return totals;
}
