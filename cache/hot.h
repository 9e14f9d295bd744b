/* The entries used last, in a bounded amount of memory. Thread-safe. */
#ifndef KILN_CACHE_HOT_H
#define KILN_CACHE_HOT_H

#include "cache/entry.h"

struct hot;

struct hot *hot_new(size_t max_bytes);
void hot_free(struct hot *hot);

/* Takes a reference of its own, and replaces any entry with the same key. */
void hot_add(struct hot *hot, struct entry *entry);

/* Offers the exact target's entries first. The judge runs without the table's lock. */
void hot_search(struct hot *hot, struct query *query);

/* The caller releases it; NULL if there is none. */
struct entry *hot_get(struct hot *hot, const struct digest *key);

void hot_remove(struct hot *hot, const struct digest *key);
void hot_clear(struct hot *hot);

#endif
