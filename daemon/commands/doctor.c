/* The command `doctor`, which examines the store, and the client's blocks, bundles, toolchains and
 * remote. */
#include "cache/store/salvage.h"
#include "daemon/commands/status.h"
#include "daemon/compile/request_key.h"
#include "daemon/jobs/scheduler.h"

static void add_problem(const struct kiln_error *problem, void *call)
{
    json_array_append_new(json_object_get(((struct call *)call)->answer, "problems"),
                          error_to_json(problem));
}

static json_t *describe_toolchain(const struct toolchain *toolchain)
{
    const struct layout *layout = &toolchain->layout;
    return json_pack("{s:s, s:s, s:s, s:s?, s:s?, s:s?}", "name", layout->name, "root",
                     layout->root, "library", layout->libraries.items[layout->libraries.count - 1],
                     "loader", layout->loader, "resource_dir", map_get(&layout->roots, "clang"),
                     "include_dir", map_get(&layout->roots, "hip"));
}

/* Any one toolchain is enough, but a toolchain that the user has named must be there. */
static void examine_toolchains(struct call *call)
{
    struct kiln_error problem = {0};
    bool lacks_named = false;
    for (const struct backend *const *backend = backends; *backend; backend++) {
        const struct toolchain_kind *kind = (*backend)->toolchain;
        if (!kind)
            continue;
        const char *chosen = kind->chosen(&call->context->hello);
        struct kiln_error error;
        struct toolchain *toolchain = toolchain_find(kind, call->context, &error);
        json_object_set_new(call->answer, kind->doctor_field,
                            toolchain ? describe_toolchain(toolchain) : json_null());
        call->toolchain = call->toolchain ? call->toolchain : toolchain;
        bool is_named = chosen && !text_equals(chosen, "none");
        if (!toolchain && !lacks_named && (is_named || problem.kind == KILN_CLASS_NONE)) {
            problem = error;
            lacks_named = is_named;
        }
    }
    if (lacks_named || !call->toolchain)
        add_problem(&problem, call);
    call->request.op = WORKER_DESCRIBE;
}

/* Reading a store takes a few seconds for each GiB, so a larger one is left to `kiln fsck`. */
static void search_for_damage(struct call *call)
{
    enum { MAX_CHECKED_BYTES = 1 << 30 };
    struct cache *cache = call->daemon->cache;
    const char *path = cache->paths[STORE_DATABASE];
    bool is_checked = stamp_of_path(path).size <= MAX_CHECKED_BYTES;
    json_object_set_new(call->answer, "store_checked", json_boolean(is_checked));
    if (!is_checked) {
        cache_check_store(cache);
        if (!call->context->notice)
            json_object_set_new(call->answer, "notice",
                                json_string("the store is too large to read here; 'kiln fsck' "
                                            "checks it for damage"));
        return;
    }
    uint64_t inode = stamp_of_path(path).inode;
    struct check check = cache_examine(cache, false);
    bool was_replaced = stamp_of_path(path).inode != inode;
    if (check.problems.count > 0 && !was_replaced) {
        struct kiln_error problem;
        error_set(&problem, KILN_IO_ERROR,
                  "%s is damaged (places: %zu); run 'kiln fsck --repair', which keeps all else",
                  path, check.problems.count);
        add_problem(&problem, call);
    }
    codec_clear(&problem_list_codec, &check.problems);
}

static void examine_store(struct call *call)
{
    struct cache *cache = call->daemon->cache;
    const char *path = cache->paths[STORE_DATABASE];
    search_for_damage(call);
    struct kiln_error problem;
    if (!cache_is_well(cache, &problem))
        add_problem(&problem, call);
    if (!cache_check_salvage(cache, &problem))
        add_problem(&problem, call);
    AUTO_FREE char *outcome = salvage_describe(path);
    if (!outcome)
        return;
    error_set(&problem, KILN_IO_ERROR,
              "the store was damaged, and has been rebuilt (%s); check the disk, and then run "
              "'kiln fsck --repair', which deletes %s" STORE_DAMAGED_SUFFIX,
              outcome, path);
    add_problem(&problem, call);
}

static void examine(struct call *call)
{
    const struct config *config = call->daemon->config;
    json_object_update_new(
        call->answer,
        json_pack("{s:s, s:i, s:o, s:o, s:I, s:I, s:[], s:o*}", "version", KILN_VERSION, "pid",
                  getpid(), "cache", text_to_json(config->cache_folder), "socket",
                  text_to_json(config->socket), "max_bytes", (json_int_t)config->max_bytes,
                  "max_workers", (json_int_t)config->workers, "problems", "notice",
                  text_to_json(call->context->notice)));

    examine_store(call);
    struct kiln_error problem;
    AUTO_BLOCK_LIST *blocks = block_state_read(call->context->blocks, &problem);
    if (!blocks)
        add_problem(&problem, call);
    tiers_verify_bundles(&call->context->tiers, add_problem, call);
    examine_toolchains(call);
}

static void finish_examining(struct call *call)
{
    json_object_set_new(call->answer, "scratch",
                        text_to_json(scratch_choose(call->daemon->scheduler->pool.scratch)));
    if (call->daemon->is_outdated)
        json_object_set_new(call->answer, "notice",
                            json_string("Kiln was upgraded under this daemon; restart it"));
    /* A toolchain that does not load is a finding of this command, and does not make it fail. */
    if (call->error.kind != KILN_CLASS_NONE)
        add_problem(&call->error, call);
    call->error.kind = KILN_CLASS_NONE;

    json_object_set_new(call->answer, "remote", json_null());
    if (call->context->uses_remote)
        call_describe_remote(call);
    const json_t *remote = json_object_get(call->answer, "remote");
    const char *message = json_get_string(remote, "problem");
    if (message) {
        struct kiln_error problem;
        error_set(&problem, KILN_IO_ERROR, "remote %s: %s", json_get_string(remote, "url"),
                  message);
        add_problem(&problem, call);
    }
}

const struct daemon_command daemon_doctor = {"doctor", examine, finish_examining, remote_probe};
