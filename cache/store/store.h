/* Reads and writes the entries of a store or a bundle, on a connection from schema.h or bundle.h.
 * Calls may wait for the disk, and leave any failure for sql_check(). */
#pragma once

#include "cache/entry/fingerprints.h"
#include "cache/store/schema.h"

/* A list of entries' keys. It starts as all zeros. */
struct key_list {
    struct digest *items;
    size_t count;
};

#define AUTO_KEYS __attribute__((cleanup(key_list_clear))) struct key_list
extern const struct codec key_list_codec;
void key_list_add(struct key_list *keys, const struct digest *key);
void key_list_clear(struct key_list *keys);

/* Offers the exact target's entries first, then the last used. Damaged ones are passed over. */
void store_search(struct sql *store, struct query *query);

/* Returns NULL if the entry is absent or damaged. The caller releases it. */
struct entry *store_get(struct sql *store, const struct digest *key);

/* Whether there is a row for this key, even a damaged one. */
bool store_has(struct sql *store, const struct digest *key);

/* Adds the facts that an entry's `system` names to the map. Fails if they are lost or damaged. */
bool store_get_system_facts(struct sql *store, const struct digest *system,
                            struct string_map *facts);

/* Whether an intact entry has this key, and its system facts are absent. A salvage leaves such
 * entries. They serve again once any compile has stored the same facts. */
bool store_awaits_system_facts(struct sql *store, const struct digest *key);

/* Replaces any entry with the same key. Call it within a transaction. `source` is the text that was
 * compiled, for people to read, and may be NULL. So may `system_facts`, if they are put apart. */
void store_put(struct sql *store, const struct entry *entry, const struct string_map *system_facts,
               const char *source);
void store_put_system_facts(struct sql *store, const struct digest *system,
                            const struct string_map *facts);
void store_mark_used(struct sql *store, const struct digest *key, int64_t used_ms, int64_t hits);

/* An entry and all that is stored with it. It starts as all zeros, and may be loaded many times. */
struct entry_copy {
    struct entry *entry;
    char *source;
    struct string_map system_facts;
    struct digest system; /* The digest of those facts, which the next entry often shares. */
};

#define AUTO_ENTRY_COPY __attribute__((cleanup(entry_copy_clear))) struct entry_copy

/* Fails if the entry is absent, or if it, its source or its facts are damaged. */
bool entry_copy_load(struct entry_copy *copy, struct sql *from, const struct digest *key);
void entry_copy_clear(struct entry_copy *copy);

struct store_totals {
    int64_t entries[ENTRY_KIND_COUNT]; /* Indexed by enum entry_kind. */
    int64_t bytes;
};

struct store_totals store_totals(struct sql *store);

/* Adds to the count of the kind with this name, unless only a newer Kiln knows that kind. */
void store_totals_add(struct store_totals *totals, const char *kind, int64_t entries);

/* Why an entry was removed: for KILN_MAX_SIZE, by `kiln gc`, or by `kiln rm`. */
enum removal { REMOVAL_EVICTED, REMOVAL_BY_GC, REMOVAL_BY_RM };
extern const char *const removal_names[];   /* The causes as JSON and the store spell them. */
extern const char *const removal_phrases[]; /* Each completes the sentence "It was ...". */

/* A tombstone is a removed kernel's entry without its code and log. `kiln why` reads it. */
struct tombstone {
    struct entry *entry; /* NULL if there is no tombstone. The caller releases it. */
    struct fingerprints fingerprints;
    enum removal cause;
    int64_t removed_ms;
};

struct tombstone store_get_tombstone(struct sql *store, const struct digest *key);

/* Removes keys[first] up to keys[end], and leaves as many tombstones as suit the size limit. */
void store_remove(struct sql *store, const struct key_list *keys, size_t first, size_t end,
                  enum removal cause, int64_t max_bytes);

/* Removes the entry with this key, and leaves no tombstone, so the store cannot grow by it. */
void store_delete(struct sql *store, const struct digest *key);

/* If the store is over its limit, finds the least recently used precompiled header. */
bool store_find_pch_to_evict(struct sql *store, int64_t max_bytes, struct digest *key);

/* Removes the least recently used entries until the rest fit, and adds their keys to the list. */
void store_evict(struct sql *store, int64_t max_bytes, struct key_list *evicted);

/* A toolchain's libraries are slow to hash, so their digest is stored under the digest of
 * their stamps. */
bool store_get_toolchain(struct sql *store, const struct digest *stamps, struct digest *toolchain);
void store_put_toolchain(struct sql *store, const struct digest *stamps,
                         const struct digest *toolchain);
