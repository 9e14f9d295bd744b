/* Garbage collection: removes entries on request, and gives their disk space back. Thread-safe;
 * calls may wait for the disk. */
#pragma once

#include "cache/cache.h"

/* Lists and totals the entries that were last used before a time, and as many more as it takes for
 * the rest to fit in `max_bytes`. The least recently used come first. */
bool collect_choose(struct cache *cache, int64_t max_bytes, int64_t used_before_ms,
                    struct key_list *keys, struct store_totals *totals, struct kiln_error *error);

/* Uses short transactions, so compiles are stored meanwhile. After a failure, some may be gone. */
bool collect_remove(struct cache *cache, const struct key_list *keys, enum removal cause,
                    struct kiln_error *error);

/* Counts the files of parts that belong to no entry, and removes them unless this is a dry run. */
int64_t collect_orphans(struct cache *cache, bool dry_run);

/* Shrinks the store's files by their free pages. */
bool collect_space(struct cache *cache, struct kiln_error *error);

/* Returns the size of the store's files and of the parts' files. */
int64_t collect_measure_bytes(const struct cache *cache);
