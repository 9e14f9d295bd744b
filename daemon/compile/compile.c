#include "daemon/compile/compile.h"

#include "client/base/clock.h"
#include "daemon/compile/fleet.h"
#include "daemon/jobs/scheduler.h"

enum {
    PCH_TIMEOUT_MS = 5 * 60 * 1000,
    BRIEFLY_MS = 60000 /* How long a crash or a timeout is remembered. */
};

struct compile {
    struct task task;
    struct daemon *daemon;
    struct tiers tiers;
    struct miss miss;
    struct fleet fleet;
    struct compilation compilation;
    struct outcome outcome;
};

/* ---- Recording ---- */

/* The main file is in the first step of the key, so what was read must be that very file. */
static void check_main_file(struct compile *compile, const char *digest)
{
    if (!text_equals(digest, json_get_string(compile->miss.key->inputs, "source")))
        compile->compilation.dependencies.are_incomplete = true;
}

static void settle_dependencies(struct compile *compile)
{
    const struct request_key *key = compile->miss.key;
    struct dependencies *dependencies = &compile->compilation.dependencies;
    AUTO_FREE char *main_file = must_format("src/%s", key->unit->name);
    if (map_find(&dependencies->files, main_file))
        check_main_file(compile, map_get(&dependencies->files, main_file));
    map_remove(&dependencies->files, main_file);

    bool may_use_clock = key->mentions_clock || dependencies->mention_clock;
    if (key->backend->traces_clock ? dependencies->read_clock : may_use_clock)
        dependencies->are_incomplete = true;
}

static struct entry *make_entry(struct compile *compile)
{
    struct compilation *compilation = &compile->compilation;
    const struct unit *unit = compilation->unit;
    struct entry *entry = entry_new();
    entry->inputs = json_deep_copy(compile->miss.key->inputs);
    entry->target = unit->target;
    entry->labels = (struct entry_labels){
        must_copy(unit->name), must_copy(unit->family), must_copy(unit->variant),
        must_copy(compilation->toolchain->layout.name), json_deep_copy(unit->params)};
    entry->compile_ms = compilation->elapsed_ms;
    entry->timeout_ms = compilation->timeout_ms;
    codec_copy(&report_codec, &compilation->report, &entry->report);

    if (entry_failure(entry)) {
        codec_clear(&kernel_list_codec, &entry->report.kernels);
        map_clear(&entry->report.names);
        entry->report.code_object_version = 0;
    } else {
        entry_add_part(entry, ENTRY_PART_CODE, compilation->code);
        compilation->code = (struct blob){0};
    }
    if (failure_class(entry_failure(entry))->remembered == REMEMBERED_BRIEFLY)
        entry->expires_ms = clock_monotonic_ms() + BRIEFLY_MS;
    dependencies_seal(&compilation->dependencies, entry);
    return entry;
}

static void record(struct compile *compile)
{
    const struct compilation *compilation = &compile->compilation;
    const struct string_map *system_facts = &compilation->dependencies.system;
    settle_dependencies(compile);
    struct entry *entry = make_entry(compile);
    bool is_shareable = !compilation->dependencies.are_incomplete;
    compile->outcome =
        (struct outcome){entry, .origin = ORIGIN_COMPILE, .is_shareable = is_shareable,
                         .used_pch = compilation->used_pch};

    enum kiln_class failure = entry_failure(entry);
    if (is_shareable && (!failure || failure_class(failure)->remembered != REMEMBERED_NEVER))
        cache_put(compile->tiers.cache, entry, system_facts, compilation->source);
    else /* Requests that joined this compile need these to judge whether it serves them too. */
        memory_tier_add_system_facts(&compile->tiers.cache->memory, &entry->system, system_facts);
    fleet_publish(&compile->fleet, is_shareable ? entry : NULL, system_facts);
}

/* ---- Running ---- */

static char *read_main_file(struct compile *compile)
{
    const struct unit *unit = compile->compilation.unit;
    if (!unit->folder)
        return must_copy(unit_find_file(unit, unit->name)->data);
    AUTO_FREE char *path = must_format("%s/%s", unit->folder, unit->name);
    size_t size = 0;
    char *text = file_read(path, UNIT_MAX_FILE_BYTES, &size, &compile->compilation.fault);
    struct digest digest = digest_of_bytes(text, size);
    check_main_file(compile, digest_to_hex(&digest).text);
    return text;
}

static bool start_backend(struct compile *compile, const char *workdir,
                          struct worker_request *request)
{
    struct compilation *compilation = &compile->compilation;
    const struct backend *backend = compilation->backend;
    compilation->workdir = workdir;
    compilation->text = read_main_file(compile);
    return compilation->text &&
           workdir_prepare(workdir, backend->shims(compilation->unit), &compilation->fault) &&
           backend->start(compilation, request);
}

/* Says whether a compile is still needed, now that there is a worker for it. */
static enum task_need look_again(struct compile *compile)
{
    struct found found = tiers_search(&compile->tiers, &compile->miss.lookup, REACH_CACHE);
    if (!found.entry)
        return fleet_claim(&compile->fleet, compile->task.is_impatient);
    compile->outcome = (struct outcome){found.entry, .origin = found.origin, .is_shareable = true};
    return TASK_DONE;
}

static enum task_need step(struct task *task, const char *workdir, struct worker_result *last,
                           struct worker_request *next)
{
    struct compile *compile = (struct compile *)task;
    struct compilation *compilation = &compile->compilation;
    enum task_need need = last ? TASK_NEEDS_COMPILER : look_again(compile);
    if (need != TASK_NEEDS_COMPILER)
        return need;
    if (last ? compilation->backend->resume(compilation, last, next)
             : start_backend(compile, workdir, next))
        return TASK_NEEDS_COMPILER;

    if (compilation->fault.kind != KILN_CLASS_NONE)
        compile->outcome.error = compilation->fault;
    else if (compilation->timeout_ms == 0 || !fleet_fetch_late(&compile->fleet))
        record(compile);
    task->met_io_error = outcome_failure(&compile->outcome) == KILN_IO_ERROR;
    return TASK_DONE;
}

static enum task_need ask_remote(struct task *task)
{
    return fleet_ask(&((struct compile *)task)->fleet, task->is_impatient);
}

static struct task *take_pch_build(struct compilation *compilation)
{
    struct task *build = compilation->pch_builds;
    if (build)
        compilation->pch_builds = build->next;
    return build;
}

/* Precompiled headers are built afterwards, so that they never compete with a first request. */
static void on_done(struct task *task)
{
    struct compile *compile = (struct compile *)task;
    struct daemon *daemon = compile->daemon;
    if (!compile->outcome.entry || compile->outcome.origin != ORIGIN_COMPILE)
        return;
    daemon->stats.compiles++;
    daemon->stats.compile_ms += compile->compilation.elapsed_ms;
    for (struct task *build;
         !daemon->is_stopping && (build = take_pch_build(&compile->compilation));)
        scheduler_submit(daemon->scheduler, build, PRIORITY_PCH, PCH_TIMEOUT_MS, NULL, NULL);
}

static void destroy(struct task *task)
{
    struct compile *compile = (struct compile *)task;
    struct compilation *compilation = &compile->compilation;
    fleet_publish(&compile->fleet, NULL, NULL);
    for (struct task *build; (build = take_pch_build(compilation));)
        build->type->destroy(build);
    if (compilation->backend->clear_state)
        compilation->backend->clear_state(compilation->state);
    free(compilation->state);
    free(compilation->text);
    free(compilation->source);
    free(compilation->code.data);
    codec_clear(&report_codec, &compilation->report);
    dependencies_clear(&compilation->dependencies);
    entry_unref(compile->outcome.entry);
    request_key_unref(compile->miss.key);
    free(compile);
}

/* Two requests share a job if this is equal. Each then checks the outcome against its own files. */
static struct digest identify(const struct miss *miss)
{
    const struct lookup *lookup = &miss->lookup;
    json_auto_t *identity =
        json_pack("[o, s, i, I]", digest_to_json(&lookup->request), lookup->target->id,
                  lookup->code_object_version, (json_int_t)(intptr_t)miss->toolchain);
    /* A fetch that finds nothing for one request's files says nothing about another's. */
    if (miss->only_fetches)
        json_array_append_new(identity, json_pack("[b, o]", lookup->may_compile,
                                                  codec_write(&map_codec, lookup->user_roots)));
    return digest_of_json(identity);
}

/* Macros and options can be as long as any source. */
static size_t estimate_bytes(const struct request_key *key)
{
    size_t bytes = json_dumpb(key->inputs, NULL, 0, JSON_COMPACT);
    for (size_t i = 0; i < key->unit->file_count; i++)
        bytes += key->unit->files[i].size;
    return bytes;
}

struct task *compile_task_new(struct daemon *daemon, const struct miss *miss)
{
    static const struct task_type type = {step, ask_remote, on_done, destroy};
    const struct request_key *key = request_key_ref(miss->key);
    const struct unit *unit = key->unit;
    /* What may hold the time of day is of no use to other machines. */
    struct remote *remote = key->mentions_clock ? NULL : daemon->remote;

    struct compile *compile = must_alloc(sizeof *compile);
    *compile = (struct compile){
        .task = {&type, miss->toolchain, identify(miss),
                 .need = remote || miss->only_fetches ? TASK_NEEDS_REMOTE : TASK_NEEDS_WORKER,
                 .bytes = estimate_bytes(key), .name = unit->family ? unit->family : unit->name,
                 .variant = unit->variant, .arch = unit->target.id},
        .daemon = daemon,
        .tiers = {daemon->cache, .remote = remote},
        .miss = *miss,
        .fleet = {&compile->tiers, &compile->miss, .outcome = &compile->outcome},
        .compilation = {key->backend, unit, .toolchain = miss->toolchain, .tiers = &compile->tiers,
                        .may_use_pch = daemon->config->use_pch,
                        .state = must_alloc(key->backend->state_size),
                        .dependencies = {&key->roots, .toolchain = miss->toolchain}},
        .outcome = {.origin = ORIGIN_COMPILE},
    };
    return &compile->task;
}

const struct outcome *compile_outcome(const struct task *task)
{
    return &((const struct compile *)task)->outcome;
}
