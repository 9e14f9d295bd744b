/* The command that rids the store of what `kiln fsck` finds. */
#include "cache/store/check.h"
#include "cache/store/schema.h"
#include "client/base/base.h"
#include "daemon/commands/commands.h"

static void forget_damaged(struct cache *cache, const json_t *problems)
{
    for (size_t i = 0; i < json_array_size(problems); i++) {
        struct digest key;
        if (digest_from_hex(json_get_string(json_array_get(problems, i), "key"), &key))
            cache_forget(cache, &key);
    }
}

/* Taking the writer also replaces a file that is no store at all. */
static bool mend(struct cache *cache, const struct check *check)
{
    AUTO_FREE char *path = must_format("%s/" STORE_FILE, cache_folder(cache));
    struct sql *store = disk_begin_write(cache_disk(cache));
    if (!store)
        return false;
    if (check->is_broken)
        schema_set_aside(path);
    else
        check_mend(check, store);
    bool mended = disk_end_write(cache_disk(cache)) || check->is_broken;
    disk_check(cache_disk(cache));
    forget_damaged(cache, check->problems);
    return mended;
}

static void repair(struct call *call)
{
    struct cache *cache = call->daemon->cache;
    struct sql *store = disk_begin_read(cache_disk(cache));
    struct check check = {0};
    if (store) {
        check = check_run(store, cache_pch_folder(cache));
        disk_end_read(cache_disk(cache), store);
    }
    if (!mend(cache, &check))
        disk_is_well(cache_disk(cache), &call->error);
    json_object_set_new(call->answer, "set_aside", json_boolean(check.is_broken));
    check_clear(&check);
}

const struct daemon_command daemon_repair = {"repair", repair, NULL};
