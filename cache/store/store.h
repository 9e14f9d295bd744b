/*
 * Entries on disk, by target and request. These work on a connection from schema.h; they block,
 * and leave any failure for sql_check().
 */
#pragma once

#include "cache/entry/entry.h"
#include "cache/store/sql.h"

/* What is stored with an entry but not kept with it in memory. All of it is borrowed. */
struct attachments {
    const struct string_map *system_facts;
    const char *source; /* What was compiled, for people to read. May be NULL. */
};

struct store_totals {
    int64_t entries; /* Objects and failures. */
    int64_t pchs;
    int64_t bytes; /* Of both. */
};

/* Offers the exact target's entries first, then the last used. Damaged ones are passed over. */
void store_search(struct sql *store, struct query *query);

/* The caller releases it; NULL if there is none, or it is damaged. */
struct entry *store_get(struct sql *store, const struct digest *key);

/* Replaces any entry with the same key. Call it within a transaction. */
void store_put(struct sql *store, const struct entry *entry, const struct attachments *attachments);

void store_remove(struct sql *store, const struct digest *key);
void store_mark_used(struct sql *store, const struct digest *key, int64_t used_ms, int64_t hits);

/*
 * Removes the least recently used until the rest fit, and leaves tombstones. Returns their keys, as
 * an array of hex.
 */
json_t *store_evict(struct sql *store, int64_t max_bytes);

struct store_totals store_totals(struct sql *store);

/* Adds the facts that an entry's `system` names. Fails if they are lost or damaged. */
bool store_get_system_facts(struct sql *store, const struct digest *system,
                            struct string_map *facts);

/* The digest of a toolchain's libraries, by that of their stamps: reading them takes a while. */
bool store_get_toolchain(struct sql *store, const struct digest *stamps, struct digest *toolchain);
void store_put_toolchain(struct sql *store, const struct digest *stamps,
                         const struct digest *toolchain);
