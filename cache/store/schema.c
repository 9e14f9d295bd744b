#include "cache/store/schema.h"

#include "cache/store/anchor.h"
#include "client/base/base.h"
#include "client/base/log.h"

enum { APPLICATION_ID = 0x4b494c4e }; /* "KILN" */

/*
 * `entries` holds what is searched and listed, and stays small; the bulk is in `payloads`. Only a
 * payload is trusted: it carries a digest, and its entry's key is derived from it.
 */
static const char tables[] =
    "CREATE TABLE entries ("
    "  id INTEGER PRIMARY KEY,"
    "  key BLOB NOT NULL UNIQUE,"
    "  request BLOB NOT NULL,"
    "  arch TEXT NOT NULL,"
    "  system BLOB NOT NULL,"
    "  is_pch INTEGER NOT NULL,"
    "  kernel BLOB," /* This and the next are marks: see marks.h. */
    "  code BLOB,"
    "  name TEXT,"
    "  family TEXT,"
    "  variant TEXT,"
    "  settings TEXT,"
    "  toolchain TEXT,"
    "  failure TEXT,"
    "  bytes INTEGER NOT NULL,"
    "  compile_ms INTEGER NOT NULL,"
    "  created_ms INTEGER NOT NULL,"
    "  used_ms INTEGER NOT NULL,"
    "  hits INTEGER NOT NULL DEFAULT 0);"
    "CREATE INDEX entries_by_request ON entries (request, arch);"
    "CREATE INDEX entries_by_system ON entries (system);"
    "CREATE INDEX entries_by_use ON entries (used_ms);"
    "CREATE TABLE payloads (id INTEGER PRIMARY KEY, packed BLOB NOT NULL, source BLOB);"
    "CREATE TABLE system_facts (digest BLOB PRIMARY KEY, packed BLOB NOT NULL);"
    "CREATE TABLE toolchains (stamps BLOB PRIMARY KEY, packed BLOB NOT NULL);"
    "CREATE TABLE tombstones ("
    "  id INTEGER PRIMARY KEY,"
    "  key BLOB NOT NULL UNIQUE,"
    "  request BLOB NOT NULL,"
    "  code BLOB,"
    "  departure TEXT NOT NULL,"
    "  departed_ms INTEGER NOT NULL,"
    "  packed BLOB NOT NULL);"
    "CREATE TABLE totals (entries INTEGER, pchs INTEGER, bytes INTEGER);"
    "INSERT INTO totals VALUES (0, 0, 0);"
    "CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN"
    "  UPDATE totals SET entries = entries + 1 - new.is_pch, pchs = pchs + new.is_pch,"
    "                    bytes = bytes + new.bytes;"
    "  DELETE FROM tombstones WHERE key = new.key;"
    "END;"
    "CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN"
    "  UPDATE totals SET entries = entries - 1 + old.is_pch, pchs = pchs - old.is_pch,"
    "                    bytes = bytes - old.bytes;"
    "  DELETE FROM payloads WHERE id = old.id;"
    "  DELETE FROM system_facts WHERE digest = old.system"
    "    AND NOT EXISTS (SELECT 1 FROM entries WHERE system = old.system);"
    "END;"
    "CREATE TRIGGER facts_added AFTER INSERT ON system_facts BEGIN"
    "  UPDATE totals SET bytes = bytes + length(new.packed);"
    "END;"
    "CREATE TRIGGER facts_removed AFTER DELETE ON system_facts BEGIN"
    "  UPDATE totals SET bytes = bytes - length(old.packed);"
    "END;";

enum condition {
    CONDITION_GOOD,
    CONDITION_EMPTY,
    CONDITION_GARBAGE,
    CONDITION_UNUSABLE, /* Too new, or out of reach: not ours to replace. */
};

static enum condition examine(struct sql *sql, const char *path, struct kiln_error *error)
{
    int64_t application = sql_run(sql, "PRAGMA application_id", "");
    int64_t version = sql_run(sql, "PRAGMA user_version", "");
    int64_t objects = sql_run(sql, "SELECT count(*) FROM sqlite_schema", "");
    bool damaged = sql_found_damage(sql);
    bool readable = sql_check(sql, error);
    if (version > SCHEMA_VERSION) {
        error_set(error, KILN_IO_ERROR,
                  "%s is from a newer Kiln (format %" PRId64 "; this one reads %d); upgrade Kiln",
                  path, version, SCHEMA_VERSION);
        return CONDITION_UNUSABLE;
    }
    if (!readable)
        return damaged ? CONDITION_GARBAGE : CONDITION_UNUSABLE;
    if (application == APPLICATION_ID && version == SCHEMA_VERSION)
        return CONDITION_GOOD;
    error_set(error, KILN_IO_ERROR, "%s is not a Kiln store", path);
    return objects == 0 ? CONDITION_EMPTY : CONDITION_GARBAGE;
}

bool schema_is_newer(struct sql *sql)
{
    return sql_run(sql, "PRAGMA user_version", "") > SCHEMA_VERSION;
}

void schema_set_aside(const char *path)
{
    struct sql *sql = sql_open(path, SQLITE_OPEN_READONLY);
    bool is_newer = schema_is_newer(sql);
    sql_close(sql);
    if (is_newer)
        return;
    log_line("%s is damaged; it is set aside as %s.damaged", path, path);
    anchor_set_aside(path);
}

void schema_create_tables(struct sql *sql)
{
    AUTO_FREE char *marks = must_format("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                        APPLICATION_ID, SCHEMA_VERSION);
    sql_script(sql, tables);
    sql_script(sql, marks);
}

static void create_tables(struct sql *sql)
{
    /* An empty store is worth no wait for the disk. */
    sql_script(sql, "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL;"
                    "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE");
    if (sql_run(sql, "PRAGMA user_version", "") == 0)
        schema_create_tables(sql);
    sql_script(sql, "COMMIT");
}

struct sql *schema_open_for_writing(const char *path, struct kiln_error *error)
{
    /* SQLite would settle for reading, for good, and give its log the database's mode. */
    if (!anchor_is_writable(path, error))
        return NULL;
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    struct sql *sql = sql_open(path, flags);
    enum condition condition = examine(sql, path, error);
    if (condition == CONDITION_GARBAGE) {
        sql_close(sql);
        schema_set_aside(path);
        sql = sql_open(path, flags);
        condition = examine(sql, path, error);
    }
    if (condition == CONDITION_EMPTY)
        create_tables(sql);
    if (condition == CONDITION_EMPTY || condition == CONDITION_GOOD) {
        sql_script(sql, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                        "PRAGMA journal_size_limit = 4194304; PRAGMA secure_delete = FAST");
        if (sql_check(sql, error))
            return sql;
    }
    sql_close(sql);
    return NULL;
}

static struct sql *keep_if_good(struct sql *sql, const char *path, struct kiln_error *error)
{
    if (examine(sql, path, error) == CONDITION_GOOD)
        return sql;
    sql_close(sql);
    return NULL;
}

struct sql *schema_open_for_reading(const char *path, struct kiln_error *error)
{
    return keep_if_good(sql_open(path, SQLITE_OPEN_READONLY), path, error);
}

/* Even a reader makes the log's files, unless it is told that nobody writes. */
struct sql *schema_open_for_looking(const char *path, struct kiln_error *error)
{
    AUTO_FREE char *folder = must(path_parent(path));
    AUTO_FREE char *log = must_format("%s-wal", path);
    if (access(log, F_OK) == 0 || (access(folder, W_OK) == 0 && anchor_is_writable(path, NULL)))
        return schema_open_for_reading(path, error);
    AUTO_FREE char *no_percent = must(text_replace(path, "%", "%25"));
    AUTO_FREE char *no_query = must(text_replace(no_percent, "?", "%3f"));
    AUTO_FREE char *escaped = must(text_replace(no_query, "#", "%23"));
    AUTO_FREE char *uri = must_format("file:%s?immutable=1", escaped);
    return keep_if_good(sql_open(uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI), path, error);
}
