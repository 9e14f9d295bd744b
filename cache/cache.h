/* The daemon's cache: the entries in memory and in the store, within a size limit. Thread-safe.
 * Calls may wait for the disk unless they say otherwise. None fails, because an entry that cannot
 * be stored is still served from memory. */
#pragma once

#include "cache/block/blocks.h"
#include "cache/memory_tier.h"
#include "cache/store/store_pool.h"

struct cache {
    char *folder;
    char *parts_folder; /* The folder for those parts of entries that are files of their own. */
    int64_t max_bytes;
    struct memory_tier memory;
    struct store_pool *store;
    struct blocks blocks;

    /* Whoever withdraws an entry raises the epoch, which outdates every reply in the memo. */
    _Atomic uint64_t epoch;

    pthread_mutex_t uses_lock;
    struct use *uses; /* The hits that the store does not know of yet. */
};

struct cache *cache_open(const char *folder, int64_t max_bytes);
void cache_close(struct cache *cache);

/* A hit is counted in memory, so that it never waits. cache_flush() writes the counts down. */
void cache_note_use(struct cache *cache, const struct digest *key);
void cache_flush(struct cache *cache);

/* Adds an entry, and evicts others to make room. An entry that expires is kept only in memory. The
 * last two arguments are as for store_put(). */
void cache_put(struct cache *cache, struct entry *entry, const struct string_map *system_facts,
               const char *source);

/* Evicts entries until the store is within its limit, and commits the caller's write. */
bool cache_evict_and_commit(struct cache *cache, struct sql *store, struct kiln_error *error);

/* Drops from memory, and deletes the files of, entries that have been removed from the store. */
void cache_forget(struct cache *cache, const struct key_list *keys);

/* Maps the path of each file in `parts_folder` to the key, in hex, of the entry that it is a part
 * of. A file that was not written to the end maps to NULL. */
void cache_list_part_files(const struct cache *cache, struct string_map *keys_by_path);

/* Fills an empty map with the facts that an entry's `system` names. Fails if they are lost. */
bool cache_system_facts(struct cache *cache, const struct digest *system, struct string_map *facts);

struct store_totals cache_totals(struct cache *cache);
