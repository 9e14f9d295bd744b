/*
 * One SQLite connection with its prepared statements, for one thread at a time. Values only ever
 * reach SQL as bound parameters.
 */
#pragma once

#include "cache/keys/digest.h"
#include "client/kiln.h"

#include <sqlite3.h>

struct sql;

/* `flags` are sqlite3_open_v2()'s. A failure to open shows in sql_check(), like any other. */
struct sql *sql_open(const char *path, int flags);
void sql_close(struct sql *sql); /* Accepts NULL. */

/*
 * After a statement fails, later ones do nothing until this is called, so a transaction can be
 * written straight down. It rolls back, and reports the first failure as io_error.
 */
bool sql_check(struct sql *sql, struct kiln_error *error);

/* SQLite's primary code for the failure that sql_check() has yet to report, or SQLITE_OK. */
int sql_failure(const struct sql *sql);

/* Whether that failure means that the file is not, or no longer, the database that it should be. */
bool sql_found_damage(const struct sql *sql);

/* Whether its path has come to mean another file, or none. */
bool sql_has_moved(const struct sql *sql);

/* From its next read until it is closed, the connection sees nothing that others write. */
void sql_begin_snapshot(struct sql *sql);
bool sql_is_snapshot(const struct sql *sql);

/* Whether to wait a moment for another process's lock, as a new connection does. */
void sql_wait_for_locks(struct sql *sql, bool wait);

/* Several statements, with no parameters. */
void sql_script(struct sql *sql, const char *script);

/*
 * Starts a statement. `text` is a literal, by whose address it is prepared only once. Each letter
 * of `types` takes arguments, which must outlast the rows: i, an int64_t; t, a string or NULL;
 * d, a digest's address; b, a struct blob's address.
 */
sqlite3_stmt *sql_query(struct sql *sql, const char *text, const char *types, ...);

/* Moves to the next row. To stop before it returns false, call sqlite3_reset(). */
bool sql_next(struct sql *sql, sqlite3_stmt *rows);

/* Runs a statement to its end. Returns its first value as an integer, or 0 if it gives none. */
int64_t sql_run(struct sql *sql, const char *text, const char *types, ...);

/* False if the value is not a digest. */
bool sql_column_digest(sqlite3_stmt *rows, int column, struct digest *digest);
const char *sql_column_text(sqlite3_stmt *rows, int column);
