/*
 * Making a bundle. It is put together in a temporary database, whose pages bear traces of the
 * times that were in them, and then written out afresh.
 */
#include "cache/bundle/bundle.h"

#include "cache/store/entry_copy.h"
#include "cache/store/schema.h"
#include "client/base/base.h"

#include <fcntl.h>
#include <sys/stat.h>

/* A link stays, and leads to the new file. The caller frees the path. */
static char *real_place(const char *path)
{
    char *real = realpath(path, NULL);
    return real ? real : must(path_resolve(NULL, path));
}

static bool is_store(const char *path)
{
    struct sql *store = schema_open_for_reading(path, NULL);
    sql_close(store);
    return store != NULL;
}

bool bundle_check_place(const char *path, struct kiln_error *error)
{
    AUTO_FREE char *place = real_place(path);
    AUTO_FREE char *folder = must(path_parent(place));
    if (access(place, F_OK) == 0 && (!file_is_regular(place) || is_store(place)))
        return error_set(error, KILN_BAD_SPEC, "a bundle cannot replace %s; name another file",
                         path);
    return access(folder, W_OK) == 0 || error_from_errno(error, "cannot write %s", path);
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct digest));
}

static struct digest *sort_keys(const json_t *keys)
{
    size_t count = json_array_size(keys);
    struct digest *sorted = must_alloc((count + 1) * sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        digest_from_hex(json_string_value(json_array_get(keys, i)), &sorted[i]);
    qsort(sorted, count, sizeof *sorted, compare_keys);
    return sorted;
}

static bool fetch(struct entry_copy *copy, const struct digest *key, const struct readers *sources,
                  struct kiln_error *error)
{
    for (size_t i = 0; i < sources->count; i++) {
        if (entry_copy_load(copy, sources->items[i].sql, key))
            return true;
    }
    return error_set(error, KILN_IO_ERROR,
                     "the entry %.12s is damaged or gone from the cache; see 'kiln fsck'",
                     digest_to_hex(key).text);
}

static bool fill(struct sql *draft, const json_t *keys, const struct readers *sources,
                 struct kiln_error *error)
{
    AUTO_FREE struct digest *sorted = sort_keys(keys);
    struct entry_copy copy = {0};
    bool complete = true;
    for (size_t i = 0; complete && i < json_array_size(keys); i++) {
        if (i > 0 && digest_equals(&sorted[i], &sorted[i - 1]))
            continue;
        complete = fetch(&copy, &sorted[i], sources, error);
        if (complete)
            entry_copy_put(&copy, draft);
    }
    entry_copy_clear(&copy);
    return complete;
}

static bool draw_up(struct sql *draft, const json_t *keys, const struct readers *sources,
                    struct kiln_error *error)
{
    AUTO_FREE char *mark = must_format("PRAGMA application_id = %d", BUNDLE_APPLICATION_ID);
    sql_script(draft, "PRAGMA page_size = 4096; BEGIN");
    schema_create_tables(draft);
    sql_script(draft, mark);
    sql_script(draft, "CREATE INDEX entries_by_kernel ON entries (kernel)");
    if (!fill(draft, keys, sources, error))
        return false;
    sql_script(draft, "UPDATE entries SET compile_ms = 0, created_ms = 0, used_ms = 0; COMMIT");
    return true;
}

/* Whoever built it, and under whatever umask, any user may read it. */
static bool publish(const char *partial, const char *place, struct kiln_error *error)
{
    int fd = open(partial, O_RDONLY | O_CLOEXEC);
    bool done =
        (fd >= 0 && fchmod(fd, 0644) == 0 && fsync(fd) == 0 && rename(partial, place) == 0) ||
        error_from_errno(error, "cannot write %s", place);
    if (fd >= 0)
        close(fd);
    return done;
}

static bool write_out(struct sql *draft, const char *path, struct kiln_error *error)
{
    AUTO_FREE char *place = real_place(path);
    AUTO_FREE char *partial = must_format("%s.%d.partial", place, gettid());
    unlink(partial);
    sql_run(draft, "VACUUM INTO ?", "t", partial);
    int failure = sql_failure(draft);
    bool written = failure == SQLITE_OK ? publish(partial, place, error)
                                        : error_set(error, KILN_IO_ERROR, "cannot write %s: %s",
                                                    path, sqlite3_errstr(failure));
    unlink(partial);
    return written;
}

int64_t bundle_write(const char *path, const json_t *keys, const struct readers *sources,
                     struct kiln_error *error)
{
    struct sql *draft = sql_open("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    bool written = bundle_check_place(path, error) && draw_up(draft, keys, sources, error) &&
                   write_out(draft, path, error);
    int64_t entries = written ? store_totals(draft).entries : -1;
    sql_close(draft);
    return entries;
}
