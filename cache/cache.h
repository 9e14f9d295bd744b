/*
 * The daemon's cache: memory before the store, within a size limit. Thread-safe. Calls block unless
 * they say otherwise, and none fails: what cannot be stored is still served from memory.
 */
#pragma once

#include "cache/block/blocks.h"
#include "cache/store/disk.h"
#include "cache/store/store.h"

struct cache;

struct cache *cache_open(const char *folder, int64_t max_bytes);
void cache_close(struct cache *cache);

/* These never block. */
const char *cache_folder(const struct cache *cache);
int64_t cache_max_bytes(const struct cache *cache);
struct disk *cache_disk(const struct cache *cache);
struct blocks *cache_blocks(const struct cache *cache);
void cache_note_use(struct cache *cache, const struct digest *key);

/* Changes whenever an entry is withdrawn, which outdates any answer kept elsewhere. */
uint64_t cache_epoch(const struct cache *cache);
void cache_outdate(struct cache *cache);

/* The folder for the parts of entries that have files of their own. */
const char *cache_pch_folder(const struct cache *cache);

/* For tiers.c. What the store offers is kept in memory too. */
void cache_search_memory(struct cache *cache, struct query *query);
void cache_search_store(struct cache *cache, struct query *query);

/* The caller releases it; NULL if there is none. */
struct entry *cache_get_from_memory(struct cache *cache, const struct digest *key);

/* Adds an entry, and evicts others to make room. One that expires stays in memory. */
void cache_put(struct cache *cache, struct entry *entry, const struct attachments *attachments);

/* Drops what stands outside the store for an entry that has left it. */
void cache_forget(struct cache *cache, const struct digest *key);

/* After entries were written straight to the store: makes room, and outdates other answers. */
void cache_note_import(struct cache *cache);

/* Fills an empty map with the facts that an entry's `system` names. Fails if they are lost. */
bool cache_system_facts(struct cache *cache, const struct digest *system, struct string_map *facts);

/* Makes them known for a while, with no entry. */
void cache_keep_system_facts(struct cache *cache, const struct digest *system,
                             const struct string_map *facts);

/* Writes down the uses noted so far. */
void cache_flush(struct cache *cache);

struct store_totals cache_totals(struct cache *cache);
