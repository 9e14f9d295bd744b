#include "cache/store/schema.h"

enum { APPLICATION_ID = 0x4b494c4e }; /* "KILN" */

const char *const store_file_suffixes[STORE_FILE_COUNT] = {"", "-wal", "-shm"};

/* `entries` holds what is searched and listed, and stays small; the bulk is in `payloads`. Only a
 * payload is trusted: it carries a digest, and its entry's key is derived from it. */
static const char tables[] =
    "CREATE TABLE entries ("
    "  id INTEGER PRIMARY KEY,"
    "  key BLOB NOT NULL UNIQUE,"
    "  request BLOB NOT NULL,"
    "  arch TEXT NOT NULL,"
    "  system BLOB NOT NULL,"
    "  kernel BLOB," /* `kernel` and `code` are fingerprints: see fingerprints.h. */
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
    "  hits INTEGER NOT NULL DEFAULT 0,"
    "  kind TEXT NOT NULL DEFAULT 'kernel');" /* The kinds are those of entry_kind_names. */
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
    "  cause TEXT NOT NULL,"
    "  removed_ms INTEGER NOT NULL,"
    "  packed BLOB NOT NULL);"
    "CREATE TABLE counts (kind TEXT PRIMARY KEY, entries INTEGER NOT NULL);"
    "CREATE TABLE totals (bytes INTEGER);"
    "INSERT INTO totals VALUES (0);";

/* The triggers keep `counts` and `totals` right, and delete whatever only a deleted entry used. */
static const char triggers[] =
    "CREATE TRIGGER IF NOT EXISTS entry_added AFTER INSERT ON entries BEGIN"
    "  INSERT INTO counts VALUES (new.kind, 1)"
    "    ON CONFLICT (kind) DO UPDATE SET entries = entries + 1;"
    "  UPDATE totals SET bytes = bytes + new.bytes;"
    "  DELETE FROM tombstones WHERE key = new.key;"
    "END;"
    "CREATE TRIGGER IF NOT EXISTS entry_removed AFTER DELETE ON entries BEGIN"
    "  UPDATE counts SET entries = entries - 1 WHERE kind = old.kind;"
    "  UPDATE totals SET bytes = bytes - old.bytes;"
    "  DELETE FROM payloads WHERE id = old.id;"
    "  DELETE FROM system_facts WHERE digest = old.system"
    "    AND NOT EXISTS (SELECT 1 FROM entries WHERE system = old.system);"
    "END;"
    "CREATE TRIGGER IF NOT EXISTS facts_added AFTER INSERT ON system_facts BEGIN"
    "  UPDATE totals SET bytes = bytes + length(new.packed);"
    "END;"
    "CREATE TRIGGER IF NOT EXISTS facts_removed AFTER DELETE ON system_facts BEGIN"
    "  UPDATE totals SET bytes = bytes - length(old.packed);"
    "END;";

/* A store of an older format is migrated when it is opened for writing. A store or a bundle that is
 * only read stays as it is, behind views that make it look current. */
struct migration {
    /* This script leads to the next format, and never changes once that is released. It drops the
     * triggers that it outdates, and finish_schema() then creates whichever are missing. */
    const char *upgrade;

    /* These views present the format as the current one. A TEMP view hides a table of its name. */
    const char *views;
};

/* A new format adds a row for the one before it, and brings the views of all rows up to date. */
static const struct migration migrations[SCHEMA_VERSION] = {
    /* Format 1 knew two kinds of entry, and told them apart by a flag. */
    [1].upgrade = "DROP TRIGGER entry_added;"
                  "DROP TRIGGER entry_removed;"
                  "ALTER TABLE entries ADD COLUMN kind TEXT NOT NULL DEFAULT 'kernel';"
                  "UPDATE entries SET kind = 'pch' WHERE is_pch;"
                  "ALTER TABLE entries DROP COLUMN is_pch;"
                  "CREATE TABLE counts (kind TEXT PRIMARY KEY, entries INTEGER NOT NULL);"
                  "INSERT INTO counts SELECT kind, count(*) FROM entries GROUP BY kind;"
                  "ALTER TABLE totals DROP COLUMN entries;"
                  "ALTER TABLE totals DROP COLUMN pchs;"
                  "ALTER TABLE tombstones RENAME COLUMN departure TO cause;"
                  "ALTER TABLE tombstones RENAME COLUMN departed_ms TO removed_ms",
    [1].views = "CREATE TEMP VIEW entries AS"
                "  SELECT *, iif(is_pch, 'pch', 'kernel') AS kind FROM main.entries;"
                "CREATE TEMP VIEW counts (kind, entries) AS"
                "  SELECT 'kernel', entries FROM totals UNION ALL SELECT 'pch', pchs FROM totals;"
                "CREATE TEMP VIEW tombstones AS"
                "  SELECT *, departure AS cause, departed_ms AS removed_ms FROM main.tombstones",
};

void schema_add_views(struct sql *sql, int64_t version)
{
    if (version >= 1 && version < SCHEMA_VERSION)
        sql_script(sql, migrations[version].views);
}

/* What a file turns out to be when it is opened. */
enum condition {
    CONDITION_CURRENT,
    CONDITION_OLDER,
    CONDITION_EMPTY,
    CONDITION_DAMAGED,
    CONDITION_UNUSABLE, /* The file is too new or cannot be reached, so it must not be replaced. */
};

int64_t schema_version(struct sql *sql)
{
    return sql_run(sql, "PRAGMA user_version", "");
}

static enum condition examine(struct sql *sql, const char *path, struct kiln_error *error)
{
    int64_t application = sql_run(sql, "PRAGMA application_id", "");
    int64_t version = schema_version(sql);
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
        return damaged ? CONDITION_DAMAGED : CONDITION_UNUSABLE;
    if (application == APPLICATION_ID && version >= 1)
        return version == SCHEMA_VERSION ? CONDITION_CURRENT : CONDITION_OLDER;
    error_set(error, KILN_IO_ERROR, "%s is not a Kiln store", path);
    return objects == 0 ? CONDITION_EMPTY : CONDITION_DAMAGED;
}

bool schema_is_damaged(const char *path)
{
    struct sql *sql = sql_open(path, SQLITE_OPEN_READONLY);
    enum condition condition = examine(sql, path, NULL);
    sql_close(sql);
    return condition == CONDITION_DAMAGED;
}

void schema_delete_damaged(const char *path)
{
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++) {
        AUTO_FREE char *name =
            must_format("%s" STORE_DAMAGED_SUFFIX "%s", path, store_file_suffixes[file]);
        unlink(name);
    }
    AUTO_FREE char *outcome = must_format("%s" STORE_OUTCOME_SUFFIX, path);
    unlink(outcome);
}

static void rename_files_as_damaged(const char *path)
{
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++) {
        AUTO_FREE char *from = must_format("%s%s", path, store_file_suffixes[file]);
        AUTO_FREE char *to =
            must_format("%s" STORE_DAMAGED_SUFFIX "%s", path, store_file_suffixes[file]);
        rename(from, to);
    }
}

void schema_set_aside(const char *path)
{
    struct sql *sql = sql_open(path, SQLITE_OPEN_READONLY);
    bool is_newer = schema_version(sql) > SCHEMA_VERSION;
    sql_close(sql);
    if (is_newer || !file_is_regular(path))
        return;
    log_line("%s is damaged; it is set aside as %s" STORE_DAMAGED_SUFFIX, path, path);
    schema_delete_damaged(path);
    rename_files_as_damaged(path);
}

/* A kill may have parted a store that was being set aside from its log, which has its newest rows.
 */
static void finish_setting_aside(const char *path)
{
    AUTO_FREE char *damaged = must_format("%s" STORE_DAMAGED_SUFFIX, path);
    if (stamp_of_path(path).kind == STAMP_ABSENT && file_is_regular(damaged))
        rename_files_as_damaged(path);
}

static void finish_schema(struct sql *sql)
{
    AUTO_FREE char *header = must_format("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                         APPLICATION_ID, SCHEMA_VERSION);
    sql_script(sql, triggers);
    sql_script(sql, header);
}

void schema_set_page_size(struct sql *sql)
{
    AUTO_FREE char *pragma = must_format("PRAGMA page_size = %d", SCHEMA_PAGE_BYTES);
    sql_script(sql, pragma);
}

void schema_create_tables(struct sql *sql)
{
    sql_script(sql, tables);
    finish_schema(sql);
}

/* Creates or migrates the tables in one transaction, so that a kill or a failed write leaves the
 * store as it was. The version is read again under the lock, in case another process came first. */
static void make_current(struct sql *sql)
{
    sql_script(sql, "BEGIN IMMEDIATE");
    int64_t version = schema_version(sql);
    if (version == 0) {
        schema_create_tables(sql);
    } else if (version > 0 && version < SCHEMA_VERSION) {
        for (; version < SCHEMA_VERSION; version++)
            sql_script(sql, migrations[version].upgrade);
        finish_schema(sql);
    }
    sql_commit(sql);
}

static enum condition prepare_to_write(struct sql *sql, const char *path, struct kiln_error *error)
{
    enum condition condition = examine(sql, path, error);
    if (condition == CONDITION_DAMAGED || condition == CONDITION_UNUSABLE)
        return condition;
    /* An empty store has nothing to lose, so it is created without waiting for the disk. */
    if (condition == CONDITION_EMPTY) {
        schema_set_page_size(sql);
        sql_script(sql, "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL");
    }
    sql_script(sql, "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304;"
                    "PRAGMA secure_delete = FAST");
    if (condition != CONDITION_CURRENT)
        make_current(sql);
    sql_script(sql, "PRAGMA synchronous = NORMAL");
    return examine(sql, path, error);
}

static bool files_are_writable(const char *path, struct kiln_error *error)
{
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++) {
        AUTO_FREE char *name = must_format("%s%s", path, store_file_suffixes[file]);
        if (access(name, W_OK) != 0 && errno != ENOENT)
            return error_from_errno(error, "cannot write %s", name);
    }
    return true;
}

struct sql *schema_open_for_writing(const char *path, struct kiln_error *error)
{
    /* SQLite would quietly open a read-only file for reading, and create a read-only log for it. */
    if (!files_are_writable(path, error))
        return NULL;
    finish_setting_aside(path);
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    struct sql *sql = sql_open(path, flags);
    enum condition condition = prepare_to_write(sql, path, error);
    if (condition == CONDITION_DAMAGED) {
        sql_close(sql);
        schema_set_aside(path);
        sql = sql_open(path, flags);
        condition = prepare_to_write(sql, path, error);
    }
    if (condition == CONDITION_CURRENT)
        return sql;
    sql_close(sql);
    return NULL;
}

struct sql *schema_open_in_place(const char *path, struct kiln_error *error)
{
    if (!files_are_writable(path, error))
        return NULL;
    struct sql *sql = sql_open(path, SQLITE_OPEN_READWRITE);
    /* With an exclusive lock, SQLite reads the log without making the file that indexes it. */
    sql_script(sql, "PRAGMA locking_mode = EXCLUSIVE");
    enum condition condition = examine(sql, path, error);
    if (condition == CONDITION_CURRENT || condition == CONDITION_OLDER) {
        sql_script(sql, "PRAGMA journal_mode = MEMORY; PRAGMA temp_store = MEMORY;"
                        "PRAGMA secure_delete = FAST");
        if (sql_check(sql, error))
            return sql;
    }
    sql_close(sql);
    return NULL;
}

/* A reader sorts in memory, since the disk may have no room for a temporary file. */
static struct sql *open_reader(const char *name, int flags)
{
    struct sql *sql = sql_open(name, SQLITE_OPEN_READONLY | flags);
    sql_script(sql, "PRAGMA temp_store = MEMORY");
    return sql;
}

/* Tells SQLite that nobody writes, so that it needs no log. */
static struct sql *open_immutable(const char *path)
{
    AUTO_FREE char *no_percent = must(text_replace(path, "%", "%25"));
    AUTO_FREE char *no_query = must(text_replace(no_percent, "?", "%3f"));
    AUTO_FREE char *escaped = must(text_replace(no_query, "#", "%23"));
    AUTO_FREE char *uri = must_format("file:%s?immutable=1", escaped);
    struct sql *sql = open_reader(uri, SQLITE_OPEN_URI);
    sql_begin_snapshot(sql);
    return sql;
}

/* Even a reader creates the log's files, which it cannot in a read-only folder or on a full disk.
 */
static struct sql *open_read_only(const char *path)
{
    AUTO_FREE char *folder = must(path_parent(path));
    AUTO_FREE char *log = must_format("%s%s", path, store_file_suffixes[STORE_LOG]);
    if (access(log, F_OK) != 0 && (access(folder, W_OK) != 0 || !files_are_writable(path, NULL)))
        return open_immutable(path);
    struct sql *sql = open_reader(path, 0);
    schema_version(sql);
    bool lacks_room = sql->failure == SQLITE_IOERR || sql->failure == SQLITE_FULL;
    if (!lacks_room || stamp_of_path(log).size > 0)
        return sql;
    sql_close(sql);
    return open_immutable(path);
}

struct sql *schema_open_for_reading(const char *path, struct kiln_error *error)
{
    struct sql *sql = open_read_only(path);
    /* A daemon may migrate an older store at any moment, which would break the views of it. */
    if (schema_version(sql) < SCHEMA_VERSION)
        sql_begin_snapshot(sql);
    enum condition condition = examine(sql, path, error);
    if (condition == CONDITION_OLDER)
        schema_add_views(sql, schema_version(sql));
    if ((condition == CONDITION_CURRENT || condition == CONDITION_OLDER) && sql_check(sql, error))
        return sql;
    sql_close(sql);
    return NULL;
}
