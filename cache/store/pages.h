/* Reads the rows of a damaged store or bundle from the bytes of its files, because SQLite gives up
 * at the first page that is wrong. It needs no header, schema, index or interior page, so it cannot
 * tell which table a row is of, and nothing in a row is to be trusted. Calls wait for the disk. */
#pragma once

#include "cache/entry/blob.h"

enum { ROW_MAX_COLUMNS = 24 };

struct column {
    int type; /* SQLITE_INTEGER, SQLITE_TEXT, SQLITE_BLOB, or SQLITE_NULL for any other value. */
    int64_t integer;
    struct blob bytes; /* A text or a blob, which lasts only for the visit. */
};

/* A column that is the table's INTEGER PRIMARY KEY is NULL, as are those from `count` on. */
struct row {
    struct column columns[ROW_MAX_COLUMNS];
    size_t count;
};

/* Calls `visit` for each row of the database and its write-ahead log, until that returns false.
 * Bytes of a row that are lost read as zeros. Fails only if the database cannot be opened. */
bool pages_visit_rows(const char *path, bool (*visit)(const struct row *row, void *context),
                      void *context, struct kiln_error *error);
