/* The daemon's cache: the entries in memory and in the store, within a size limit. An entry that
 * cannot be stored is still served from memory. A store that cannot be opened is tried again at
 * each use. One that is deleted is replaced, and one that proves damaged is salvaged. Thread-safe;
 * calls may wait for the disk unless they say otherwise. */
#pragma once

#include "cache/memory_tier.h"
#include "cache/store/check.h"

enum { CACHE_MAX_SPARE_READERS = 4 };

struct cache {
    char *folder;
    char *parts_folder; /* The folder for those parts of entries that are files of their own. */
    char *paths[STORE_FILE_COUNT]; /* The store's files. */
    int64_t max_bytes;
    struct memory_tier memory;

    /* Whoever withdraws an entry raises the epoch, which outdates every reply in the memo. */
    _Atomic uint64_t epoch;

    /* Only cache.c uses the rest. `inodes` are the files that the writer has open, or 0. A
     * connection follows its files, so it would carry on writing to a store that was deleted. */
    _Atomic uint64_t inodes[STORE_FILE_COUNT];
    atomic_bool is_damaged;
    atomic_bool is_salvage_due;
    atomic_bool is_in_place; /* The writer needs the store to itself, so no reader is kept. */
    pthread_mutex_t write_lock;
    struct sql *writer; /* NULL while the store cannot be opened. */
    bool has_salvage_failed;

    pthread_mutex_t lock; /* Guards what follows, and is never held across a statement. */
    struct sql *spare_readers[CACHE_MAX_SPARE_READERS];
    size_t spare_count;
    struct kiln_error problem;
    struct use *uses; /* The hits that the store does not know of yet. */
};

/* This is quick even for a damaged store, whose salvage is left to the first call that needs it. */
struct cache *cache_open(const char *folder, int64_t max_bytes);
void cache_close(struct cache *cache);

/* One connection to the store writes and any number read, so a read never waits for a write. A read
 * or a write that begins must be ended. One that cannot begin gets NULL. */
struct sql *cache_begin_read(struct cache *cache, struct kiln_error *error);
bool cache_end_read(struct cache *cache, struct sql *store, struct kiln_error *error);
struct sql *cache_begin_write(struct cache *cache, struct kiln_error *error);
bool cache_commit(struct cache *cache, struct kiln_error *error);

/* Begins a write that only removes, and needs no room on the disk: see schema_open_in_place(). */
struct sql *cache_begin_write_in_place(struct cache *cache, struct kiln_error *error);

/* Offers the store's entries. If that meets damage, it offers what the salvage saves. */
void cache_search_store(struct cache *cache, struct query *query);

/* Lets go of a store that has been deleted or replaced, and salvages one that was found damaged,
 * which may take minutes. Not for use in a write. */
void cache_check_store(struct cache *cache);

/* Reads the whole store from the disk, with check_run() or else check_quickly(). If its pages are
 * damaged, it is salvaged. A salvage that failed earlier is tried again. */
struct check cache_examine(struct cache *cache, bool is_thorough);

/* Fails, and says what to do, if a damaged store has been set aside and is not yet salvaged. */
bool cache_check_salvage(struct cache *cache, struct kiln_error *error);

/* Fails with what last went wrong in the store, unless a write has worked since. It never waits. */
bool cache_is_well(struct cache *cache, struct kiln_error *problem);

/* A hit is counted in memory, so that it never waits. cache_flush() writes the counts down. */
void cache_note_use(struct cache *cache, const struct digest *key);
void cache_flush(struct cache *cache);

/* Adds an entry, and evicts others to make room. An entry that expires is kept only in memory. The
 * last two arguments are as for store_put(). */
void cache_put(struct cache *cache, struct entry *entry, const struct string_map *system_facts,
               const char *source);

/* Evicts entries until the store is within its limit, and commits the caller's write. Precompiled
 * headers go first: each takes the room of hundreds of kernels, and only saves time. */
bool cache_evict_and_commit(struct cache *cache, struct sql *store, struct kiln_error *error);

/* Drops from memory, and deletes the files of, entries that have been removed from the store. */
void cache_forget(struct cache *cache, const struct key_list *keys);

/* Maps the path of each file in `parts_folder` to the key, in hex, of the entry that it is a part
 * of. A file that was not written to the end maps to NULL. */
void cache_list_part_files(const struct cache *cache, struct string_map *keys_by_path);

/* Fills an empty map with the facts that an entry's `system` names. Fails if they are lost. */
bool cache_system_facts(struct cache *cache, const struct digest *system, struct string_map *facts);

struct store_totals cache_totals(struct cache *cache);

/* ---- Garbage collection, which removes entries on request and gives their space back ---- */

/* All of these work on a disk that has no byte free. */

/* Lists and totals the entries that were last used before a time, and as many more as it takes for
 * the rest to fit in `max_bytes`: first precompiled headers, and then the least recently used. */
bool collect_choose(struct cache *cache, int64_t max_bytes, int64_t used_before_ms,
                    struct key_list *keys, struct store_totals *totals, struct kiln_error *error);

/* Uses short transactions, so compiles are stored meanwhile. After a failure, some may be gone. */
bool collect_remove(struct cache *cache, const struct key_list *keys, enum removal cause,
                    struct kiln_error *error);

/* Counts the files of parts that belong to no entry, and removes them unless this is a dry run. */
int64_t collect_orphans(struct cache *cache, bool dry_run);

/* Gives back the space of a damaged store, if it has been salvaged or `drops_unsaved`. */
void collect_damaged(struct cache *cache, bool drops_unsaved);

/* Shrinks the store's files by their free pages. */
bool collect_space(struct cache *cache, struct kiln_error *error);

/* Returns the size of the store's files and of the parts' files. */
int64_t collect_measure_bytes(const struct cache *cache);
