#include "cache/store/sql.h"

enum { BUSY_TIMEOUT_MS = 1000 };

struct prepared {
    const char *text;
    sqlite3_stmt *statement;
};

/* Remembers the first failure. Returns whether SQLite's code means success. */
static bool note(struct sql *sql, int code)
{
    bool fine = code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE;
    if (!fine && sql->failure == SQLITE_OK) {
        sql->failure = code;
        snprintf(sql->message, sizeof sql->message, "%s", sqlite3_errmsg(sql->database));
    }
    return fine;
}

struct sql *sql_open(const char *path, int flags)
{
    struct sql *sql = must_alloc(sizeof *sql);
    sql->path = must_copy(path);
    if (note(sql, sqlite3_open_v2(path, &sql->database, flags | SQLITE_OPEN_NOMUTEX, NULL)))
        sql_wait_for_locks(sql, true);
    return sql;
}

void sql_close(struct sql *sql)
{
    if (!sql)
        return;
    for (size_t i = 0; i < sql->prepared_count; i++)
        sqlite3_finalize(sql->prepared[i].statement);
    sqlite3_close(sql->database);
    free(sql->prepared);
    free(sql->path);
    free(sql);
}

/* Kiln's statements are fixed, so a table or a column that is missing means a damaged schema. */
bool sql_found_damage(const struct sql *sql)
{
    bool lacks_a_name = strstr(sql->message, "no such ") || strstr(sql->message, "has no column");
    return sql->failure == SQLITE_CORRUPT || sql->failure == SQLITE_NOTADB ||
           (sql->failure == SQLITE_ERROR && lacks_a_name);
}

bool sql_has_moved(const struct sql *sql)
{
    int moved = 0;
    sqlite3_file_control(sql->database, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

void sql_begin_snapshot(struct sql *sql)
{
    sql_script(sql, "SAVEPOINT snapshot");
    sql->is_snapshot = true;
}

void sql_wait_for_locks(struct sql *sql, bool wait)
{
    sqlite3_busy_timeout(sql->database, wait ? BUSY_TIMEOUT_MS : 0);
}

bool sql_check(struct sql *sql, struct kiln_error *error)
{
    if (sql->failure == SQLITE_OK)
        return true;
    for (size_t i = 0; i < sql->prepared_count; i++)
        sqlite3_reset(sql->prepared[i].statement);
    if (sql->database && !sql->is_snapshot && !sqlite3_get_autocommit(sql->database))
        sqlite3_exec(sql->database, "ROLLBACK", NULL, NULL, NULL);
    sql->failure = SQLITE_OK;
    return error_set(error, KILN_IO_ERROR, "%s: %s", sql->path, sql->message);
}

void sql_script(struct sql *sql, const char *script)
{
    if (sql->failure == SQLITE_OK)
        note(sql, sqlite3_exec(sql->database, script, NULL, NULL, NULL));
}

static sqlite3_stmt *prepare(struct sql *sql, const char *text)
{
    for (size_t i = 0; i < sql->prepared_count; i++) {
        if (sql->prepared[i].text == text)
            return sql->prepared[i].statement;
    }
    sqlite3_stmt *statement = NULL;
    if (!note(sql, sqlite3_prepare_v2(sql->database, text, -1, &statement, NULL)))
        return NULL;
    APPEND(sql->prepared, sql->prepared_count, (struct prepared){text, statement});
    return statement;
}

static int bind(sqlite3_stmt *statement, int index, char type, va_list *values)
{
    if (type == 'i')
        return sqlite3_bind_int64(statement, index, va_arg(*values, int64_t));
    if (type == 't')
        return sqlite3_bind_text(statement, index, va_arg(*values, char *), -1, SQLITE_STATIC);
    if (type == 'd')
        return sqlite3_bind_blob(statement, index, va_arg(*values, struct digest *), DIGEST_BYTES,
                                 SQLITE_STATIC);
    assert(type == 'b');
    const struct blob *blob = va_arg(*values, struct blob *);
    return sqlite3_bind_blob64(statement, index, blob->data, blob->size, SQLITE_STATIC);
}

static sqlite3_stmt *start(struct sql *sql, const char *text, const char *types, va_list *values)
{
    sqlite3_stmt *statement = sql->failure == SQLITE_OK ? prepare(sql, text) : NULL;
    sqlite3_reset(statement);
    for (int i = 0; statement && types[i]; i++)
        note(sql, bind(statement, i + 1, types[i], values));
    return statement;
}

sqlite3_stmt *sql_query(struct sql *sql, const char *text, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    sqlite3_stmt *rows = start(sql, text, types, &values);
    va_end(values);
    return rows;
}

bool sql_next(struct sql *sql, sqlite3_stmt *rows)
{
    int code = sql->failure == SQLITE_OK ? sqlite3_step(rows) : SQLITE_DONE;
    note(sql, code);
    if (code != SQLITE_ROW)
        sqlite3_reset(rows);
    return code == SQLITE_ROW;
}

int64_t sql_run(struct sql *sql, const char *text, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    sqlite3_stmt *rows = start(sql, text, types, &values);
    va_end(values);
    if (!sql_next(sql, rows))
        return 0;
    int64_t first = sqlite3_column_int64(rows, 0);
    while (sql_next(sql, rows))
        continue;
    return first;
}

void sql_commit(struct sql *sql)
{
    /* SQLite acts on a hint of the size only if it has been told in what chunks a file grows. */
    int chunk_bytes = (int)sql_run(sql, "PRAGMA page_size", "");
    sqlite3_int64 bytes = sql_run(sql, "PRAGMA page_count", "") * chunk_bytes;
    sqlite3_file_control(sql->database, "main", SQLITE_FCNTL_CHUNK_SIZE, &chunk_bytes);
    if (sql->failure == SQLITE_OK &&
        sqlite3_file_control(sql->database, "main", SQLITE_FCNTL_SIZE_HINT, &bytes) != SQLITE_OK) {
        sql->failure = SQLITE_FULL;
        snprintf(sql->message, sizeof sql->message, "%s", sqlite3_errstr(SQLITE_FULL));
    }
    sql_run(sql, "COMMIT", "");
}

struct blob sql_first_blob(struct sql *sql, sqlite3_stmt *rows)
{
    const void *bytes = sql_next(sql, rows) ? sqlite3_column_blob(rows, 0) : NULL;
    size_t size = bytes ? (size_t)sqlite3_column_bytes(rows, 0) : 0;
    struct blob blob = {bytes ? must_copy_bytes(bytes, size) : NULL, size};
    sqlite3_reset(rows);
    return blob;
}

struct digest sql_column_digest(sqlite3_stmt *rows, int column)
{
    struct digest digest = {0};
    const void *bytes = sqlite3_column_blob(rows, column);
    if (sqlite3_column_bytes(rows, column) == DIGEST_BYTES)
        memcpy(digest.bytes, bytes, DIGEST_BYTES);
    return digest;
}

const char *sql_column_text(sqlite3_stmt *rows, int column)
{
    return (const char *)sqlite3_column_text(rows, column);
}
