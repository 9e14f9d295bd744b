/* The daemon's cache: the entries in memory and in the store, within a size limit. Thread-safe.
 * Calls may wait for the disk unless they say otherwise. None fails, because an entry that cannot
 * be stored is still served from memory. */
#pragma once

#include "cache/block/blocks.h"
#include "cache/store/store_pool.h"

struct cache;

struct cache *cache_open(const char *folder, int64_t max_bytes);
void cache_close(struct cache *cache);

/* These never wait. The "pch" folder holds the parts of entries that are files of their own. */
const char *cache_folder(const struct cache *cache);
const char *cache_parts_folder(const struct cache *cache);
int64_t cache_max_bytes(const struct cache *cache);
struct store_pool *cache_store(const struct cache *cache);
struct blocks *cache_blocks(const struct cache *cache);

/* The epoch rises whenever an entry is withdrawn, which outdates every reply in the memo. */
uint64_t cache_epoch(const struct cache *cache);
void cache_outdate(struct cache *cache);

/* A hit is counted in memory, so that it never waits. cache_flush() writes the counts down. */
void cache_note_use(struct cache *cache, const struct digest *key);
void cache_flush(struct cache *cache);

/* These are two of the tiers of tiers.c. An entry that is found in the store is kept in memory. */
void cache_search_memory(struct cache *cache, struct query *query);
void cache_search_store(struct cache *cache, struct query *query);

/* Returns NULL if the entry is not in memory. The caller releases it. */
struct entry *cache_get_from_memory(struct cache *cache, const struct digest *key);

/* Adds an entry, and evicts others to make room. An entry that expires is kept only in memory. */
void cache_put(struct cache *cache, struct entry *entry, const struct attachments *attachments);

/* Evicts entries until the store is within its limit, and commits the caller's write. */
bool cache_evict_and_commit(struct cache *cache, struct sql *store, struct kiln_error *error);

/* Drops from memory, and deletes the files of, entries that have been removed from the store. */
void cache_forget(struct cache *cache, const struct key_list *keys);

/* Adds the names of the files in the "pch" folder that start with a key and a dot. */
void cache_list_part_files(const struct cache *cache, struct strings *names);

/* Fills an empty map with the facts that an entry's `system` names. Fails if they are lost. */
bool cache_system_facts(struct cache *cache, const struct digest *system, struct string_map *facts);

/* Keeps such facts in memory for a while, even if no entry has them. */
void cache_keep_system_facts(struct cache *cache, const struct digest *system,
                             const struct string_map *facts);

struct store_totals cache_totals(struct cache *cache);
