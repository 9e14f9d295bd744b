/* Reading a bundle. bundle_write.c makes them. */
#include "cache/bundle/bundle.h"

#include "cache/store/entry_copy.h"
#include "cache/store/schema.h"
#include "client/base/base.h"
#include "client/base/clock.h"

static bool report_damage(const char *path, const char *what, struct kiln_error *error)
{
    return error_set(error, KILN_IO_ERROR, "the bundle %s is damaged (%s); copy or build it again",
                     path, what);
}

static bool check_reads(struct sql *bundle, const char *path, struct kiln_error *error)
{
    int failure = sql_failure(bundle);
    if (sql_check(bundle, error))
        return true;
    bool damaged = failure == SQLITE_CORRUPT || failure == SQLITE_NOTADB || failure == SQLITE_ERROR;
    return damaged && report_damage(path, sqlite3_errstr(failure), error);
}

static bool check_header(struct sql *bundle, const char *path, struct kiln_error *error)
{
    int64_t application = sql_run(bundle, "PRAGMA application_id", "");
    int64_t version = schema_version(bundle);
    if (!check_reads(bundle, path, error))
        return false;
    if (application != BUNDLE_APPLICATION_ID)
        return error_set(error, KILN_IO_ERROR,
                         "%s is not a bundle; 'kiln prebuild -o' and 'kiln export' make them",
                         path);
    if (version > SCHEMA_VERSION)
        return error_set(error, KILN_IO_ERROR,
                         "the bundle %s is from a newer Kiln (format %" PRId64
                         "; this one reads %d); upgrade Kiln",
                         path, version, SCHEMA_VERSION);
    if (version < 1)
        return report_damage(path, "no such format", error);
    migrations_add_views(bundle, version);
    return check_reads(bundle, path, error);
}

static bool check_file(const char *path, struct kiln_error *error)
{
    if (access(path, R_OK) != 0)
        return error_from_errno(error, "cannot read the bundle %s", path);
    return file_is_regular(path) ||
           error_set(error, KILN_IO_ERROR, "the bundle %s is not a file", path);
}

struct sql *bundle_open(const char *path, struct kiln_error *error)
{
    struct sql *bundle = check_file(path, error) ? sql_open(path, SQLITE_OPEN_READONLY) : NULL;
    if (bundle && check_header(bundle, path, error))
        return bundle;
    sql_close(bundle);
    return NULL;
}

static bool check_tables(struct sql *bundle, const char *path, struct kiln_error *error)
{
    sqlite3_stmt *row = sql_query(bundle, "PRAGMA integrity_check(1)", "");
    bool sound = sql_next(bundle, row) && text_equals(sql_column_text(row, 0), "ok");
    sqlite3_reset(row);
    sound = sound &&
            store_totals(bundle).entries == sql_run(bundle, "SELECT count(*) FROM entries", "");
    return check_reads(bundle, path, error) &&
           (sound || report_damage(path, "its tables do not agree", error));
}

static bool visit_all(struct sql *bundle, const char *path,
                      void (*visit)(const struct entry_copy *, void *), void *context,
                      struct kiln_error *error)
{
    if (!check_tables(bundle, path, error))
        return false;
    struct entry_copy copy = {0};
    struct digest key;
    bool intact = true;
    sqlite3_stmt *rows = sql_query(bundle, "SELECT key FROM entries ORDER BY id", "");
    while (intact && sql_next(bundle, rows)) {
        intact = sql_column_digest(rows, 0, &key) && entry_copy_load(&copy, bundle, &key) &&
                 copy.entry->kind == ENTRY_KERNEL;
        if (intact && visit)
            visit(&copy, context);
    }
    sqlite3_reset(rows);
    entry_copy_clear(&copy);
    return check_reads(bundle, path, error) &&
           (intact || report_damage(path, "an entry does not match its digest", error));
}

bool bundle_verify(struct sql *bundle, const char *path, struct kiln_error *error)
{
    return visit_all(bundle, path, NULL, NULL, error);
}

struct import {
    struct sql *store;
    struct entry_copy present;
    int64_t added;
};

/*
 * One that is there already keeps its history, but must not be evicted to make room for the rest.
 */
static void import_one(const struct entry_copy *copy, void *context)
{
    struct import *import = context;
    if (entry_copy_load(&import->present, import->store, &copy->entry->key)) {
        store_mark_used(import->store, &copy->entry->key, clock_wall_ms(), 0);
    } else {
        entry_copy_put(copy, import->store);
        import->added++;
    }
}

bool bundle_import(struct sql *bundle, const char *path, struct sql *store, int64_t *added,
                   struct kiln_error *error)
{
    struct import import = {.store = store};
    sql_script(store, "SAVEPOINT import");
    bool whole = visit_all(bundle, path, import_one, &import, error);
    sql_script(store, whole ? "RELEASE import" : "ROLLBACK TO import");
    entry_copy_clear(&import.present);
    *added = import.added;
    return whole;
}
