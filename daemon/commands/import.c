/* The command that copies a bundle into the store. */
#include "cache/bundle/bundle.h"
#include "client/base/base.h"
#include "daemon/commands/commands.h"
#include "daemon/runtime/context.h"

static bool check_room(struct sql *bundle, const char *path, const struct cache *cache,
                       struct kiln_error *error)
{
    int64_t bytes = store_totals(bundle).bytes;
    return bytes <= cache_max_bytes(cache) ||
           error_set(error, KILN_TOO_LARGE,
                     "%s holds %" PRId64 " bytes, and the cache keeps %" PRId64
                     "; raise KILN_MAX_SIZE, or name the bundle in KILN_BUNDLES",
                     path, bytes, cache_max_bytes(cache));
}

static bool copy_in(struct sql *bundle, const char *path, struct cache *cache, int64_t *added,
                    struct kiln_error *error)
{
    struct disk *disk = cache_disk(cache);
    struct sql *store = disk_begin_write(disk);
    bool whole = store && bundle_import(bundle, path, store, added, error);
    if (store && disk_end_write(disk))
        return whole;
    if (disk_is_well(disk, error))
        error_set(error, KILN_IO_ERROR, "the store could not be written");
    return error_prefix(error, "cannot import %s", path);
}

static bool read_path(struct call *call, const char **path)
{
    if (!context_check_shares_files(call->context, "import the bundle where the daemon runs",
                                    &call->error))
        return false;
    *path = json_get_string(call->arguments, "path");
    return (*path && (*path)[0] == '/') ||
           error_set(&call->error, KILN_BAD_SPEC, "'path' must be a bundle's full path");
}

static void import(struct call *call)
{
    struct cache *cache = call->daemon->cache;
    const char *path = NULL;
    int64_t added = 0;
    struct sql *bundle = read_path(call, &path) ? bundle_open(path, &call->error) : NULL;
    if (bundle && check_room(bundle, path, cache, &call->error) &&
        copy_in(bundle, path, cache, &added, &call->error)) {
        cache_note_import(cache);
        json_object_update_new(call->answer, json_pack("{s:I, s:I}", "entries",
                                                       (json_int_t)store_totals(bundle).entries,
                                                       "added", (json_int_t)added));
    }
    sql_close(bundle);
}

const struct daemon_command daemon_import = {"import", import, NULL};
