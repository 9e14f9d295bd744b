/* Keeps recently used entries and system facts in a bounded amount of memory. Thread-safe. */
#pragma once

#include "cache/entry/entry.h"

#include <pthread.h>

enum { MEMORY_TIER_BUCKETS = 1024, MEMORY_TIER_FACT_SETS = 8 };

/* The tier starts as all zeros, apart from its lock. Only memory_tier.c uses the members. */
struct memory_tier {
    pthread_mutex_t lock;
    struct memory_item *by_key; /* This hash table keeps the least recently used item first. */
    struct memory_item *by_request[MEMORY_TIER_BUCKETS]; /* Each list has the last used first. */
    size_t bytes;
    struct fact_set {
        struct digest digest;
        struct string_map facts;
    } fact_sets[MEMORY_TIER_FACT_SETS]; /* The last used comes first. */
    size_t fact_set_count;
};

/* Takes a reference of its own, and replaces any entry with the same key. */
void memory_tier_add(struct memory_tier *memory, struct entry *entry);

/* Offers the exact target's entries first. The query's judge runs without the tier's lock. */
void memory_tier_search(struct memory_tier *memory, struct query *query);

/* Returns NULL if there is no entry with this key. The caller releases it. */
struct entry *memory_tier_get(struct memory_tier *memory, const struct digest *key);

/* Keeps a copy of the facts whose digest is `system` for a while, even if no entry names them. */
void memory_tier_add_system_facts(struct memory_tier *memory, const struct digest *system,
                                  const struct string_map *facts);

/* Adds the facts that an entry's `system` names to the map. Fails if they are not kept. */
bool memory_tier_system_facts(struct memory_tier *memory, const struct digest *system,
                              struct string_map *facts);

void memory_tier_remove(struct memory_tier *memory, const struct digest *key);
void memory_tier_remove_failures(struct memory_tier *memory, enum entry_kind kind);
void memory_tier_clear(struct memory_tier *memory);
