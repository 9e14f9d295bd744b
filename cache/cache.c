#include "cache/cache.h"

#include "cache/memory_tier.h"
#include "cache/store/usage.h"
#include "client/base/base.h"

#include "cache/store/schema.h"
#include <pthread.h>

enum { MEMORY_BYTES = 12 << 20, MAX_KEPT_SYSTEM_FACTS = 8 };

struct kept_facts {
    struct digest digest;
    struct string_map facts;
    uint64_t used; /* Higher is more recent, and 0 is an empty slot. */
};

struct cache {
    char *folder;
    char *pch_folder;
    int64_t max_bytes;
    _Atomic uint64_t epoch;
    struct memory_tier *memory;
    struct disk *disk;
    struct usage *usage;
    struct blocks *blocks;
    pthread_mutex_t facts_lock;
    struct kept_facts kept[MAX_KEPT_SYSTEM_FACTS]; /* The sets of system facts used last. */
    uint64_t uses_of_facts;
};

static void on_store_lost(void *owner)
{
    struct cache *cache = owner;
    memory_tier_clear(cache->memory);
    usage_flush(cache->usage, NULL);
    cache->epoch++;
}

struct cache *cache_open(const char *folder, int64_t max_bytes)
{
    struct cache *cache = must_alloc(sizeof *cache);
    cache->folder = must_copy(folder);
    cache->pch_folder = must_format("%s/" STORE_PARTS_FOLDER, folder);
    cache->max_bytes = max_bytes;
    cache->memory = memory_tier_new(MEMORY_BYTES);
    cache->disk = disk_open(folder, on_store_lost, cache);
    cache->usage = usage_new();
    cache->blocks = blocks_new(folder);
    pthread_mutex_init(&cache->facts_lock, NULL);
    return cache;
}

void cache_close(struct cache *cache)
{
    cache_flush(cache);
    for (size_t i = 0; i < MAX_KEPT_SYSTEM_FACTS; i++)
        map_clear(&cache->kept[i].facts);
    pthread_mutex_destroy(&cache->facts_lock);
    blocks_free(cache->blocks);
    disk_close(cache->disk);
    usage_free(cache->usage);
    memory_tier_free(cache->memory);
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
    return memory_tier_get(cache->memory, key);
}

void cache_note_use(struct cache *cache, const struct digest *key)
{
    usage_note(cache->usage, key);
}

const char *cache_pch_folder(const struct cache *cache)
{
    return cache->pch_folder;
}

void cache_search_memory(struct cache *cache, struct query *query)
{
    disk_check(cache->disk); /* Memory is emptied if the store has been deleted. */
    memory_tier_search(cache->memory, query);
}

void cache_search_store(struct cache *cache, struct query *query)
{
    struct sql *store = disk_begin_read(cache->disk);
    if (!store)
        return;
    store_search(store, query);
    disk_end_read(cache->disk, store);
    if (query->best)
        memory_tier_add(cache->memory, query->best);
}

/* The caller holds the lock. */
static struct kept_facts *find_kept_facts(struct cache *cache, const struct digest *system)
{
    for (size_t i = 0; i < MAX_KEPT_SYSTEM_FACTS; i++) {
        if (cache->kept[i].used > 0 && digest_equals(&cache->kept[i].digest, system)) {
            cache->kept[i].used = ++cache->uses_of_facts;
            return &cache->kept[i];
        }
    }
    return NULL;
}

void cache_keep_system_facts(struct cache *cache, const struct digest *system,
                             const struct string_map *facts)
{
    pthread_mutex_lock(&cache->facts_lock);
    if (!find_kept_facts(cache, system)) {
        struct kept_facts *oldest = cache->kept;
        for (size_t i = 0; i < MAX_KEPT_SYSTEM_FACTS; i++)
            oldest = cache->kept[i].used < oldest->used ? &cache->kept[i] : oldest;
        map_clear(&oldest->facts);
        *oldest = (struct kept_facts){*system, .used = ++cache->uses_of_facts};
        map_set_all(&oldest->facts, facts);
    }
    pthread_mutex_unlock(&cache->facts_lock);
}

bool cache_system_facts(struct cache *cache, const struct digest *system, struct string_map *facts)
{
    pthread_mutex_lock(&cache->facts_lock);
    const struct kept_facts *kept = find_kept_facts(cache, system);
    if (kept)
        map_set_all(facts, &kept->facts);
    pthread_mutex_unlock(&cache->facts_lock);

    struct sql *store = kept ? NULL : disk_begin_read(cache->disk);
    if (!store)
        return kept != NULL;
    bool found = store_get_system_facts(store, system, facts);
    disk_end_read(cache->disk, store);
    if (found)
        cache_keep_system_facts(cache, system, facts);
    return found;
}

void cache_forget(struct cache *cache, const struct digest *key)
{
    AUTO_FREE char *pch_path = entry_part_path(cache->pch_folder, key, entry_kind_names[ENTRY_PCH]);
    unlink(pch_path);
    memory_tier_remove(cache->memory, key);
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
    memory_tier_add(cache->memory, entry);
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
