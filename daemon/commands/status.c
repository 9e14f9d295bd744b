/* The commands that are about the daemon itself: stats, doctor, stop and template. */
#include "daemon/commands/status.h"

#include "cache/store/salvage.h"
#include "client/protocol/pass_counts.h"
#include "daemon/compile/request_key.h"
#include "daemon/jobs/scheduler.h"
#include "templates/family/family.h"

void call_describe_remote(struct call *call)
{
    const struct remote_options *options = &call->daemon->config->remote;
    json_t *state = json_null();
    if (call->daemon->remote)
        state = remote_describe(call->daemon->remote);
    else if (options->public_url)
        state = json_pack("{s:o, s:s, s:o}", "url", text_to_json(options->public_url), "state",
                          "misconfigured", "problem", text_to_json(options->problem.message));
    json_object_set_new(call->answer, "remote", state);
}

static void read_totals(struct call *call)
{
    struct cache *cache = call->daemon->cache;
    cache_flush(cache);
    struct store_totals totals = cache_totals(cache);
    call_set_integer(call, "entries", totals.entries[ENTRY_KERNEL]);
    call_set_integer(call, "pchs", totals.entries[ENTRY_PCH]);
    call_set_integer(call, "bytes", totals.bytes);
    call_set_integer(call, "max_bytes", cache->max_bytes);
    json_object_set_new(call->answer, "hiprtc", pass_counts_read(cache->folder));
}

/* Adds a field `name` that maps each failure class to its count, and returns their sum. */
static int64_t describe_classes(const int64_t *counts, const char *name, json_t *fields)
{
    json_t *by_class = json_object();
    int64_t sum = 0;
    for (size_t kind = 0; kind <= KILN_BUSY; kind++) {
        sum += counts[kind];
        if (counts[kind] > 0)
            json_object_set_new(by_class, kiln_class_name(kind), json_integer(counts[kind]));
    }
    json_object_set_new(fields, name, by_class);
    return sum;
}

static void read_counters(struct call *call)
{
    const struct stats *stats = &call->daemon->stats;
    json_t *fields = call->answer;
    const int64_t *origins = stats->by_origin;
    int64_t hits = origins[ORIGIN_CACHE] + origins[ORIGIN_BUNDLE] + origins[ORIGIN_REMOTE];
    double rate = stats->requests > 0 ? (double)hits / (double)stats->requests : 0;
    json_object_update_new(fields,
                           json_pack("{s:f, s:{s:I, s:I, s:I}}", "hit_rate", rate, "hits_by_tier",
                                     "store", (json_int_t)origins[ORIGIN_CACHE], "bundle",
                                     (json_int_t)origins[ORIGIN_BUNDLE], "remote",
                                     (json_int_t)origins[ORIGIN_REMOTE]));

    int64_t fallbacks = describe_classes(stats->fallbacks_by_class, "fallbacks_by_class", fields);
    int64_t errors = describe_classes(stats->errors_by_class, "errors_by_class", fields);
    call_set_integer(call, "pid", getpid());
    call_set_integer(call, "uptime_ms", clock_monotonic_ms() - stats->started_ms);
    call_set_integer(call, "requests", stats->requests);
    call_set_integer(call, "hits", hits);
    call_set_integer(call, "joined", stats->by_origin[ORIGIN_JOINED]);
    call_set_integer(call, "compiles", stats->compiles);
    call_set_integer(call, "compile_ms", stats->compile_ms);
    call_set_integer(call, "saved_ms", stats->saved_ms);
    call_set_integer(call, "errors", errors);
    call_set_integer(call, "fallbacks", fallbacks);
    json_object_update_new(json_object_get(fields, "hiprtc"),
                           json_pack("{s:I, s:I}", "served", (json_int_t)stats->drop_in_served,
                                     "hits", (json_int_t)stats->drop_in_hits));
    scheduler_describe(call->daemon->scheduler, fields);
    call_describe_remote(call);
}

const struct daemon_command daemon_stats = {"stats", read_totals, .complete = read_counters};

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

static void stop(struct call *call)
{
    call_set_integer(call, "pid", getpid());
    call->daemon->stop(call->daemon, STOP_SOON, "as a client asked");
}

const struct daemon_command daemon_stop = {"stop", .complete = stop};

static void describe_family(struct call *call)
{
    const char *name = "";
    if (!context_check_template_path(call->context, &call->error) ||
        !fields_string(call->arguments, "name", &name, &call->error))
        return;
    AUTO_FAMILY *family = family_open(&call->context->hello.template_path, name, &call->error);
    if (family)
        json_object_set_new(call->answer, "template", family_to_json(family));
}

const struct daemon_command daemon_template = {"template", .work = describe_family};
