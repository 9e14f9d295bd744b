/* Reads a whole store or bundle for damage, and repairs a store. Calls may wait for the disk. */
#pragma once

#include "cache/store/store.h"

struct problem {
    char *kind;
    char *key; /* The key in hex of the entry that is damaged, or NULL for any other problem. */
    char *message;
    int64_t row_id; /* That entry's row. */
};

struct problem_list {
    struct problem *items;
    size_t count;
};

extern const struct codec problem_list_codec;
struct problem *problem_list_add(struct problem_list *list, const char *kind, const char *key,
                                 const char *message);

/* The caller clears `problems` with its codec. */
struct check {
    int64_t entries; /* The number of entries that were read, of every kind. */
    struct problem_list problems;
    bool is_broken; /* SQLite's own pages are damaged, so deleting rows cannot repair the store. */
};

/* `parts_folder` is NULL for a bundle. What cannot be read is a problem, so this never fails. */
struct check check_run(struct sql *sql, const char *parts_folder);

/* Checks only SQLite's pages and the digests of what is packed, which is several times as fast. */
struct check check_quickly(struct sql *sql);

/* Removes damaged entries and whatever belongs to no entry, in the caller's transaction. */
void check_repair(const struct check *check, struct sql *store);
