/* Keeps the most recently used entries in a bounded amount of memory. Thread-safe. */
#pragma once

#include "cache/entry/entry.h"

struct memory_tier;

struct memory_tier *memory_tier_new(size_t max_bytes);
void memory_tier_free(struct memory_tier *memory);

/* Takes a reference of its own, and replaces any entry with the same key. */
void memory_tier_add(struct memory_tier *memory, struct entry *entry);

/* Offers the exact target's entries first. The query's judge runs without the tier's lock. */
void memory_tier_search(struct memory_tier *memory, struct query *query);

/* Returns NULL if there is no entry with this key. The caller releases it. */
struct entry *memory_tier_get(struct memory_tier *memory, const struct digest *key);

void memory_tier_remove(struct memory_tier *memory, const struct digest *key);
void memory_tier_clear(struct memory_tier *memory);
