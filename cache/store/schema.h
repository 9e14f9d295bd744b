/* The store's tables and their version, and the opening of a store. Calls block. */
#pragma once

#include "cache/store/sql.h"

/* In the cache's folder. */
#define STORE_FILE "cache.db"
#define STORE_PCH_FOLDER "pch"

/*
 * It rises only when an older Kiln could no longer use the store. A new table, or a column with a
 * default, needs no new version: every statement names the columns that it means.
 */
enum { SCHEMA_VERSION = 1 };

/*
 * Makes the store if it is missing. A file that is no store is set aside as PATH.damaged and
 * replaced; one from a newer Kiln is left as it is, and refused.
 */
struct sql *schema_open_for_writing(const char *path, struct kiln_error *error);

struct sql *schema_open_for_reading(const char *path, struct kiln_error *error);

/* The same for a short look, which also works where nothing can be written. */
struct sql *schema_open_for_looking(const char *path, struct kiln_error *error);

/* Within a transaction on an empty database. Bundles have these tables too. */
void schema_create_tables(struct sql *sql);

bool schema_is_newer(struct sql *sql);

/* Makes way for a new store, unless what looked like damage is a newer Kiln's format. */
void schema_set_aside(const char *path);
