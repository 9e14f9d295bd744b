/* One SQLite connection with its prepared statements, for one thread at a time. Values only ever
 * reach SQL as bound parameters.
 *
 * After a statement fails, later ones do nothing until sql_check() is called, so a transaction can
 * be written without a check after each step. */
#pragma once

#include "cache/entry/blob.h"

#include <sqlite3.h>

/* Only sql.c changes the members. */
struct sql {
    sqlite3 *database;
    char *path;
    struct prepared *prepared;
    size_t prepared_count;
    bool is_snapshot; /* See sql_begin_snapshot(). */
    int failure;      /* SQLite's code for the failure that sql_check() has yet to report, or 0. */
    char message[256];
};

/* `flags` are those of sqlite3_open_v2(). A failure to open shows in sql_check(). */
struct sql *sql_open(const char *path, int flags);
void sql_close(struct sql *sql); /* Accepts NULL. */

/* If a statement has failed, rolls back and reports the first failure as an io_error. */
bool sql_check(struct sql *sql, struct kiln_error *error);

/* Whether the failure that sql_check() has yet to report means that the database is damaged. */
bool sql_found_damage(const struct sql *sql);

/* Whether the database file has been deleted, renamed or replaced since it was opened. */
bool sql_has_moved(const struct sql *sql);

/* From its next read until it is closed, the connection sees nothing that others write. */
void sql_begin_snapshot(struct sql *sql);

/* Sets whether statements wait a second for another process's lock. A new connection waits. */
void sql_wait_for_locks(struct sql *sql, bool wait);

/* Runs several statements, which take no parameters. */
void sql_script(struct sql *sql, const char *script);

/* Commits, after it has made the database's file as long as the transaction leaves the database.
 * Folding the log into that file then needs no more of the disk, however full it has become. */
void sql_commit(struct sql *sql);

/* Starts a statement. `text` must be a literal, because prepared statements are found again by its
 * address. Each letter of `types` takes one argument, which must outlast the rows: i, an int64_t;
 * t, a string or NULL; d, a digest's address; b, a struct blob's address. */
sqlite3_stmt *sql_query(struct sql *sql, const char *text, const char *types, ...);

/* Moves to the next row. To stop before it returns false, call sqlite3_reset(). */
bool sql_next(struct sql *sql, sqlite3_stmt *rows);

/* Runs a statement to its end. Returns its first value as an integer, or 0 if it gives none. */
int64_t sql_run(struct sql *sql, const char *text, const char *types, ...);

/* Returns a copy of the first value that a statement gives, or else an empty blob. */
struct blob sql_first_blob(struct sql *sql, sqlite3_stmt *rows);

/* Returns all zeros, which is no entry's key, if the value is not a digest. */
struct digest sql_column_digest(sqlite3_stmt *rows, int column);
const char *sql_column_text(sqlite3_stmt *rows, int column);
