#include "cache/bundle/bundle.h"

#include "cache/entry/redact.h"
#include "cache/store/pages.h"

#include <endian.h>
#include <fcntl.h>

enum { BUNDLE_APPLICATION_ID = 0x4b494c42 }; /* "KILB" */

/* ---- Reading ---- */

static bool report_damage(const struct sql *bundle, const char *what, struct kiln_error *error)
{
    return error_set(error, KILN_IO_ERROR, "the bundle %s is damaged (%s); copy or build it again",
                     bundle->path, what);
}

/* Like sql_check(), but a failure that means damage is reported as such. */
static bool check_reads(struct sql *bundle, struct kiln_error *error)
{
    int failure = bundle->failure;
    if (sql_check(bundle, error))
        return true;
    bool damaged = failure == SQLITE_CORRUPT || failure == SQLITE_NOTADB || failure == SQLITE_ERROR;
    return damaged && report_damage(bundle, sqlite3_errstr(failure), error);
}

static bool check_header(struct sql *bundle, struct kiln_error *error)
{
    int64_t application = sql_run(bundle, "PRAGMA application_id", "");
    int64_t version = schema_version(bundle);
    if (!check_reads(bundle, error))
        return false;
    if (application != BUNDLE_APPLICATION_ID)
        return error_set(error, KILN_IO_ERROR,
                         "%s is not a bundle; 'kiln prebuild -o' and 'kiln export' make them",
                         bundle->path);
    if (version > SCHEMA_VERSION)
        return error_set(error, KILN_IO_ERROR,
                         "the bundle %s is from a newer Kiln (format %" PRId64
                         "; this one reads %d); upgrade Kiln",
                         bundle->path, version, SCHEMA_VERSION);
    if (version < 1)
        return report_damage(bundle, "no such format", error);
    schema_add_views(bundle, version);
    return check_reads(bundle, error);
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
    if (bundle && check_header(bundle, error))
        return bundle;
    sql_close(bundle);
    return NULL;
}

static bool check_tables(struct sql *bundle, struct kiln_error *error)
{
    sqlite3_stmt *row = sql_query(bundle, "PRAGMA integrity_check(1)", "");
    bool sound = sql_next(bundle, row) && text_equals(sql_column_text(row, 0), "ok");
    sqlite3_reset(row);
    sound =
        sound &&
        sql_run(bundle, "SELECT total(entries) = (SELECT count(*) FROM entries) FROM counts", "");
    return check_reads(bundle, error) &&
           (sound || report_damage(bundle, "its tables do not agree", error));
}

/* Reads every entry, and copies it to `store` unless that is NULL. */
static bool read_all(struct sql *bundle, struct sql *store, int64_t *added,
                     struct kiln_error *error)
{
    if (!check_tables(bundle, error))
        return false;
    AUTO_ENTRY_COPY copy = {0};
    AUTO_ENTRY_COPY present = {0};
    bool intact = true;
    sqlite3_stmt *rows = sql_query(bundle, "SELECT key FROM entries ORDER BY id", "");
    while (intact && sql_next(bundle, rows)) {
        struct digest key = sql_column_digest(rows, 0);
        /* A bundle is one file, so none of its entries may have a part in a file of its own. */
        intact = entry_copy_load(&copy, bundle, &key) && entry_has_its_files(copy.entry, NULL);
        if (!intact || !store)
            continue;
        /* An entry that the store has keeps its history, but must not be evicted for the rest. A
         * copy that came from the remote gives way, since not every client trusts it. */
        if (entry_copy_load(&present, store, &key) && !present.entry->labels.fetched_with) {
            store_mark_used(store, &key, clock_wall_ms(), 0);
        } else {
            store_put(store, copy.entry, &copy.system_facts, copy.source);
            ++*added;
        }
    }
    sqlite3_reset(rows);
    return check_reads(bundle, error) &&
           (intact || report_damage(bundle, "an entry does not match its digest", error));
}

bool bundle_verify(struct sql *bundle, struct kiln_error *error)
{
    return read_all(bundle, NULL, NULL, error);
}

bool bundle_import(struct sql *bundle, struct sql *store, int64_t *added, struct kiln_error *error)
{
    *added = 0;
    sql_script(store, "SAVEPOINT import");
    bool whole = read_all(bundle, store, added, error);
    sql_script(store, whole ? "RELEASE import" : "ROLLBACK TO import");
    return whole;
}

/* ---- Writing ---- */

/* A symbolic link is followed, so that it stays and leads to the new file. */
static char *real_place(const char *path)
{
    char *real = realpath(path, NULL);
    return real ? real : must(path_resolve(NULL, path));
}

static bool is_not_an_entry(const struct row *row, void *found)
{
    struct blob packed = row->columns[1].bytes;
    *(bool *)found = blob_is_intact(packed.data, packed.size);
    return !*(bool *)found;
}

/* The header is read without SQLite, which refuses a file that is damaged anywhere in its first
 * page. A file that has lost even the header is known by the digest of what it holds. */
static bool is_bundle(const char *path)
{
    struct {
        char magic[16];
        char other_fields[52];
        uint32_t application;
    } header = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && read(fd, &header, sizeof header) > 0;
    if (fd >= 0)
        close(fd);
    if (!is_read || be32toh(header.application) == BUNDLE_APPLICATION_ID)
        return is_read;
    bool has_entry = false;
    if (memcmp(header.magic, "SQLite format 3", sizeof header.magic) != 0)
        pages_visit_rows(path, is_not_an_entry, &has_entry, NULL);
    return has_entry && !text_starts_with(path_name(path), STORE_FILE);
}

bool bundle_check_place(const char *path, struct kiln_error *error)
{
    AUTO_FREE char *place = real_place(path);
    AUTO_FREE char *folder = must(path_parent(place));
    struct stamp present = stamp_of_path(place);
    bool may_go = present.kind == STAMP_FILE && (present.size == 0 || is_bundle(place));
    if (access(place, F_OK) == 0 && !may_go)
        return error_set(error, KILN_BAD_SPEC,
                         "a bundle cannot replace %s, which is no bundle; name another file, or "
                         "remove it",
                         path);
    return access(folder, W_OK) == 0 || error_from_errno(error, "cannot write %s", path);
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct digest));
}

/* Replaces a copy that has no source by another reader's, if any has the entry with its source. */
static void prefer_copy_with_source(struct entry_copy *copy, const struct readers *sources)
{
    for (size_t i = 0; i < sources->count && !copy->source; i++) {
        AUTO_ENTRY_COPY other = {0};
        if (!entry_copy_load(&other, sources->items[i].sql, &copy->entry->key) || !other.source ||
            !entry_is_trusted(other.entry, &sources->secret))
            continue;
        entry_copy_clear(copy);
        *copy = other;
        other = (struct entry_copy){0};
    }
}

/* Makes the tables in an empty database, and copies the entries in the order of their keys. */
static bool fill(struct sql *draft, struct key_list *keys, const struct readers *sources,
                 bool with_source, struct kiln_error *error)
{
    AUTO_FREE char *mark = must_format("PRAGMA application_id = %d", BUNDLE_APPLICATION_ID);
    schema_set_page_size(draft);
    sql_script(draft, "BEGIN");
    schema_create_tables(draft);
    sql_script(draft, mark);
    sql_script(draft, "CREATE INDEX entries_by_kernel ON entries (kernel)");

    AUTO_ENTRY_COPY copy = {0};
    if (keys->count > 0)
        qsort(keys->items, keys->count, sizeof *keys->items, compare_keys);
    for (size_t i = 0; i < keys->count; i++) {
        if (store_has(draft, &keys->items[i]))
            continue;
        if (!readers_load(sources, &keys->items[i], &copy, error)) {
            error->kind = KILN_IO_ERROR; /* Even an entry that is absent is no fault of the user. */
            return false;
        }
        if (with_source)
            prefer_copy_with_source(&copy, sources);
        entry_redact(copy.entry, with_source);
        store_put(draft, copy.entry, &copy.system_facts, with_source ? copy.source : NULL);
    }
    sql_script(draft, "UPDATE entries SET compile_ms = 0, created_ms = 0, used_ms = 0; COMMIT");
    return true;
}

/* The draft's pages bear traces of the times that were in them, so VACUUM writes them afresh. The
 * file is made first, so that from its first byte it has the mode that the umask gives it. */
static bool write_out(struct sql *draft, const char *path, struct kiln_error *error)
{
    AUTO_FREE char *place = real_place(path);
    AUTO_FREE char *partial = must_format("%s.%d.partial", place, gettid());
    unlink(partial);
    int fd = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_from_errno(error, "cannot write %s", path);
    sql_run(draft, "VACUUM INTO ?", "t", partial);
    bool written = draft->failure == SQLITE_OK && fsync(fd) == 0 && rename(partial, place) == 0;
    if (draft->failure != SQLITE_OK)
        error_set(error, KILN_IO_ERROR, "cannot write %s: %s", path,
                  sqlite3_errstr(draft->failure));
    else if (!written)
        error_from_errno(error, "cannot write %s", path);
    close(fd);
    unlink(partial);
    return written;
}

bool bundle_write(const char *path, struct key_list *keys, const struct readers *sources,
                  bool with_source, struct bundle_counts *counts, struct kiln_error *error)
{
    struct sql *draft = sql_open("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    bool written = bundle_check_place(path, error) &&
                   fill(draft, keys, sources, with_source, error) && write_out(draft, path, error);
    if (written) {
        counts->entries = sql_run(draft, "SELECT count(*) FROM entries", "");
        counts->sources = sql_run(draft, "SELECT count(source) FROM payloads", "");
    }
    sql_close(draft);
    return written;
}
