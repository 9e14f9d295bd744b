#include "cache/cache.h"

#include "cache/memory_tier.h"
#include "client/base/clock.h"

#include <dirent.h>
#include <pthread.h>

enum { MEMORY_BYTES = 12 << 20, MAX_KEPT_SYSTEM_FACTS = 8 };

/* The hits on one entry that the store does not know of yet. */
struct use {
    struct digest key;
    int64_t last_ms;
    int64_t count;
    UT_hash_handle hh;
};

struct kept_facts {
    struct digest digest;
    struct string_map facts;
    uint64_t used; /* A higher number is more recent, and 0 marks an empty slot. */
};

struct cache {
    char *folder;
    char *parts_folder;
    int64_t max_bytes;
    _Atomic uint64_t epoch;
    struct memory_tier *memory;
    struct store_pool *store;
    struct blocks *blocks;

    pthread_mutex_t uses_lock;
    struct use *uses;

    pthread_mutex_t facts_lock;
    struct kept_facts kept[MAX_KEPT_SYSTEM_FACTS]; /* The sets of system facts used last. */
    uint64_t uses_of_facts;
};

/* ---- Counting hits ---- */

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
    memory_tier_clear(cache->memory);
    write_uses(cache, NULL);
    cache->epoch++;
}

struct cache *cache_open(const char *folder, int64_t max_bytes)
{
    struct cache *cache = must_alloc(sizeof *cache);
    cache->folder = must_copy(folder);
    cache->parts_folder = must_format("%s/" STORE_PARTS_FOLDER, folder);
    cache->max_bytes = max_bytes;
    cache->memory = memory_tier_new(MEMORY_BYTES);
    cache->store = store_pool_open(folder, on_store_lost, cache);
    cache->blocks = blocks_new(folder);
    pthread_mutex_init(&cache->uses_lock, NULL);
    pthread_mutex_init(&cache->facts_lock, NULL);
    return cache;
}

void cache_close(struct cache *cache)
{
    cache_flush(cache);
    for (size_t i = 0; i < MAX_KEPT_SYSTEM_FACTS; i++)
        map_clear(&cache->kept[i].facts);
    blocks_free(cache->blocks);
    store_pool_close(cache->store);
    memory_tier_free(cache->memory);
    free(cache->parts_folder);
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

struct store_pool *cache_store(const struct cache *cache)
{
    return cache->store;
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

const char *cache_parts_folder(const struct cache *cache)
{
    return cache->parts_folder;
}

void cache_search_memory(struct cache *cache, struct query *query)
{
    store_pool_check(cache->store); /* Memory is emptied if the store has been deleted. */
    memory_tier_search(cache->memory, query);
}

void cache_search_store(struct cache *cache, struct query *query)
{
    struct sql *store = store_pool_begin_read(cache->store, NULL);
    if (!store)
        return;
    store_search(store, query);
    store_pool_end_read(cache->store, store, NULL);
    if (query->best)
        memory_tier_add(cache->memory, query->best);
}

/* ---- System facts ---- */

/* The caller holds `facts_lock`. */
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

    struct sql *store = kept ? NULL : store_pool_begin_read(cache->store, NULL);
    if (!store)
        return kept != NULL;
    bool found = store_get_system_facts(store, system, facts);
    store_pool_end_read(cache->store, store, NULL);
    if (found)
        cache_keep_system_facts(cache, system, facts);
    return found;
}

/* ---- Adding and dropping entries ---- */

void cache_list_part_files(const struct cache *cache, struct strings *names)
{
    DIR *folder = opendir(cache->parts_folder);
    if (!folder)
        return;
    for (const struct dirent *file; (file = readdir(folder));) {
        const char *name = file->d_name;
        if (strspn(name, "0123456789abcdef") == DIGEST_HEX_LENGTH && name[DIGEST_HEX_LENGTH] == '.')
            strings_add(names, name);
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
        memory_tier_remove(cache->memory, &keys->items[i]);
        map_set(&removed, digest_to_hex(&keys->items[i]).text, NULL);
    }
    AUTO_STRINGS names = {0};
    cache_list_part_files(cache, &names);
    STRINGS_FOR_EACH (name, &names) {
        /* A file that is still being written has a second suffix, and so matches no key. */
        AUTO_FREE char *key = must_copy_bytes(name, (size_t)(strrchr(name, '.') - name));
        AUTO_FREE char *path = must_format("%s/%s", cache->parts_folder, name);
        if (map_find(&removed, key))
            unlink(path);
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

void cache_put(struct cache *cache, struct entry *entry, const struct attachments *attachments)
{
    store_pool_check(cache->store);
    cache_keep_system_facts(cache, &entry->system, attachments->system_facts);
    memory_tier_add(cache->memory, entry);
    struct sql *store = entry->expires_ms == 0 ? store_pool_begin_write(cache->store, NULL) : NULL;
    if (!store)
        return;
    write_uses(cache, store);
    store_put(store, entry, attachments);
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
