/* Reading a whole store or bundle for damage, and mending a store. Calls block. */
#pragma once

#include "cache/store/sql.h"

/* Release it with check_clear(). */
struct check {
    int64_t entries;  /* How many were read, precompiled headers included. */
    json_t *problems; /* Each has `kind`, `message`, and `key` or null. */
    json_t *bad_rows; /* The ids of the entries that they are about. */
    bool is_broken;   /* SQLite's own pages are damaged, so rows cannot be trusted to go. */
};

/* `pch_folder` is NULL for a bundle. What cannot be read is a problem, so this never fails. */
struct check check_run(struct sql *sql, const char *pch_folder);
void check_clear(struct check *check);

/* Removes the bad rows and whatever belongs to no entry, and counts again. In a transaction. */
void check_mend(const struct check *check, struct sql *store);
