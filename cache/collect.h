/*
 * Taking entries out of a cache on request, and giving their room back. Thread-safe; calls block.
 */
#pragma once

#include "cache/cache.h"
#include "cache/store/tombstones.h"

/* The caller releases `keys`, an array of hex with the least recently used first. */
struct victims {
    json_t *keys;
    struct store_totals totals;
};

/* All that were last used before that time, then as many as it takes for the rest to fit. */
bool collect_choose(struct cache *cache, int64_t max_bytes, int64_t used_before_ms,
                    struct victims *victims, struct kiln_error *error);

/* In short transactions, so that compiles are stored meanwhile. After a failure, some have gone. */
bool collect_remove(struct cache *cache, const json_t *keys, enum departure departure,
                    struct kiln_error *error);

/* Counts, and unless `dry_run` removes, the precompiled headers' files that have no entry. */
int64_t collect_orphans(struct cache *cache, bool dry_run);

/* Shrinks the store's files by their free pages. */
bool collect_space(struct cache *cache, struct kiln_error *error);

/* What the store's and the precompiled headers' files take. */
int64_t collect_measure_bytes(const struct cache *cache);
