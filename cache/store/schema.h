/* The tables of a store, their migrations, and the ways to open one. Calls may wait for the disk.
 * The caller closes each connection with sql_close(). */
#pragma once

#include "cache/store/sql.h"

/* The format that this Kiln writes. It rises only when an older Kiln could no longer use the store.
 * A new table, a column with a default or a new kind of entry needs no new format. */
enum { SCHEMA_VERSION = 2 };

/* Every store and bundle has pages of this size, so pages.h can do without a file's header. */
enum { SCHEMA_PAGE_BYTES = 4096 };

/* These are in the cache's folder. The second holds the parts of entries that are files. */
#define STORE_FILE "cache.db"
#define STORE_PARTS_FOLDER "pch"

/* These follow a store's path. They name a damaged store, and the outcome of its salvage. */
#define STORE_DAMAGED_SUFFIX ".damaged"
#define STORE_OUTCOME_SUFFIX ".damaged.txt"

/* SQLite keeps a store in three files, whose names are the database's with these suffixes. */
enum store_file { STORE_DATABASE, STORE_LOG, STORE_LOG_INDEX, STORE_FILE_COUNT };
extern const char *const store_file_suffixes[STORE_FILE_COUNT];

/* Creates the store if it is missing, and migrates it if it is of an older format. A damaged file
 * is set aside and replaced. A store of a newer Kiln is refused, and left as it is. */
struct sql *schema_open_for_writing(const char *path, struct kiln_error *error);

/* Opens a store to remove entries from it on a full disk. The connection shuts all others out, and
 * writes straight to the database, so it needs no room. The price is that a kill in the middle of a
 * commit may damage the store. An older format is not migrated. */
struct sql *schema_open_in_place(const char *path, struct kiln_error *error);

/* Takes every released format, changes nothing, and also works where nothing can be written. */
struct sql *schema_open_for_reading(const char *path, struct kiln_error *error);

/* Call it on an empty database, before its first transaction. */
void schema_set_page_size(struct sql *sql);

/* Call it within a transaction on an empty database. Bundles have these tables too. */
void schema_create_tables(struct sql *sql);

int64_t schema_version(struct sql *sql);

/* Makes a file of format `version` read like a current one on this connection. Writes nothing. */
void schema_add_views(struct sql *sql, int64_t version);

/* Whether a file is there whose header or schema is damaged. */
bool schema_is_damaged(const char *path);

/* Renames a store for salvage.h, unless what looked like damage is a newer Kiln's format. */
void schema_set_aside(const char *path);

/* Deletes the store that was set aside, and the outcome of its salvage. */
void schema_delete_damaged(const char *path);
