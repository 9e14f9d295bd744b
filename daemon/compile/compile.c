#include "daemon/compile/compile.h"

#include "templates/family/template.h"

#include "daemon/jobs/scheduler.h"

enum {
    PCH_TIMEOUT_MS = 5 * 60 * 1000,
    BRIEFLY_MS = 60000, /* How long a crash or a timeout is remembered. */
    /* One peer may die. If the next leaves nothing either, the work is of a kind that cannot be
     * shared, and to wait on would have the whole fleet do it one after another. */
    MAX_PEERS_AWAITED = 2,
    MISS_IS_FRESH_MS = 200, /* The remote is not asked again this soon after a miss. */
};

struct compile {
    struct task task;
    struct daemon *daemon;
    struct tiers tiers; /* Their remote is NULL if the work is this machine's alone. */
    struct miss miss;
    struct compilation compilation;
    struct outcome outcome;

    struct claim claim; /* The lease on this work, or the peer that holds it. */
    int peers_awaited;
    int64_t fetched_ms; /* When the remote was last searched. */
};

/* Searches for the entry, and makes it the outcome if it is there. */
static bool find_entry(struct compile *compile, enum reach reach)
{
    struct found found = tiers_search(&compile->tiers, &compile->miss.lookup, reach);
    if (reach == REACH_REMOTE_ONLY)
        compile->fetched_ms = clock_monotonic_ms();
    if (*found.other_toolchain.text)
        compile->outcome.other_toolchain = found.other_toolchain;
    if (found.entry)
        compile->outcome =
            (struct outcome){found.entry, .origin = found.origin, .is_shareable = true};
    return found.entry != NULL;
}

/* ---- Other machines ---- */

/* So that a fleet compiles each kernel once, a compile takes another machine's entry, waits for the
 * peer that holds the lease on the work, or takes that lease itself. */

/* Names the work by all that machines must agree in, as far as that is known beforehand. */
static struct digest name_work(const struct miss *miss)
{
    const struct lookup *lookup = &miss->lookup;
    struct digest toolchain = toolchain_digest(miss->toolchain);
    json_auto_t *work =
        json_pack("[o, s, i, o]", digest_to_json(&lookup->request), lookup->target->id,
                  lookup->code_object_version, digest_to_json(&toolchain));
    return digest_of_json(work);
}

static bool peer_is_at_work(const struct compile *compile)
{
    struct digest work = name_work(&compile->miss);
    struct claim now = lease_inspect(compile->tiers.remote, &work);
    return now.taken && digest_equals(&now.holder, &compile->claim.holder);
}

/* Looks for the entry in the remote, unless the peer that is being waited for is still at work. */
static enum task_need ask_remote(struct task *task)
{
    struct compile *compile = (struct compile *)task;
    if (compile->claim.taken && !task->is_impatient && peer_is_at_work(compile))
        return TASK_NEEDS_PEER;
    bool is_fetched = find_entry(compile, REACH_REMOTE_ONLY);
    return is_fetched || compile->miss.only_fetches ? TASK_DONE : TASK_NEEDS_WORKER;
}

/* Returns TASK_NEEDS_COMPILER if this machine is still to compile, now that it has a worker. The
 * lease is taken no earlier, so that no machine holds more leases than it can work on. */
static enum task_need claim_work(struct compile *compile)
{
    if (find_entry(compile, REACH_CACHE))
        return TASK_DONE;
    if (!compile->tiers.remote)
        return TASK_NEEDS_COMPILER;
    struct digest work = name_work(&compile->miss);
    compile->claim = lease_claim(compile->tiers.remote, &work);
    if (compile->claim.taken && !compile->task.is_impatient &&
        compile->peers_awaited < MAX_PEERS_AWAITED) {
        compile->peers_awaited++;
        return TASK_NEEDS_PEER;
    }
    /* The last holder of the lease may have finished between the miss and the claim. */
    bool may_be_there =
        compile->claim.lease || clock_monotonic_ms() - compile->fetched_ms > MISS_IS_FRESH_MS;
    return may_be_there && find_entry(compile, REACH_REMOTE_ONLY) ? TASK_DONE : TASK_NEEDS_COMPILER;
}

/* Uploads an entry, which may be NULL, and gives up the lease. This never waits. */
static void publish(struct compile *compile, struct entry *entry,
                    const struct string_map *system_facts)
{
    if (compile->tiers.remote)
        remote_upload(compile->tiers.remote,
                      &(struct upload){entry, system_facts, .lease = compile->claim.lease});
    compile->claim.lease = NULL;
}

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
    entry->kind = backend_is_probe(compilation->backend, unit) ? ENTRY_PROBE : ENTRY_KERNEL;
    entry->inputs = json_deep_copy(compile->miss.key->inputs);
    entry->target = unit->target;
    entry->labels = (struct entry_labels){
        must_copy(unit->name),        must_copy(unit->family),
        must_copy(unit->variant),     must_copy(compilation->toolchain->layout.name),
        json_deep_copy(unit->params), .manifest = must_copy(template_manifest_of(unit))};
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
    MAP_FOR_EACH (part, &compilation->text_parts)
        entry_add_part(entry, part->key,
                       (struct blob){must_copy(part->value), strlen(part->value)});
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
    compile->outcome = (struct outcome){
        entry, .origin = ORIGIN_COMPILE, .is_shareable = is_shareable,
        .used_pch = compilation->used_pch, .other_toolchain = compile->outcome.other_toolchain};

    enum kiln_class failure = entry_failure(entry);
    if (is_shareable && (!failure || failure_class(failure)->remembered != REMEMBERED_NEVER))
        cache_put(compile->tiers.cache, entry, system_facts, compilation->source);
    else /* Requests that joined this compile need these to judge whether it serves them too. */
        memory_tier_add_system_facts(&compile->tiers.cache->memory, &entry->system, system_facts);
    publish(compile, is_shareable ? entry : NULL, system_facts);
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
    compilation->shims = backend_shims(backend, compilation->unit);
    compilation->text = read_main_file(compile);
    return compilation->text && workdir_prepare(workdir, compilation->shims, &compilation->fault) &&
           backend->start(compilation, request);
}

static enum task_need step(struct task *task, const char *workdir, struct worker_result *last,
                           struct worker_request *next)
{
    struct compile *compile = (struct compile *)task;
    struct compilation *compilation = &compile->compilation;
    enum task_need need = last ? TASK_NEEDS_COMPILER : claim_work(compile);
    if (need != TASK_NEEDS_COMPILER)
        return need;
    if (last ? compilation->backend->resume(compilation, last, next)
             : task->runs_in_client || start_backend(compile, workdir, next))
        return TASK_NEEDS_COMPILER;

    /* When a compile has run out of time, a peer that it gave up on may have finished since. */
    bool may_be_there = compilation->timeout_ms > 0 && compile->peers_awaited > 0;
    if (compilation->fault.kind != KILN_CLASS_NONE)
        compile->outcome.error = compilation->fault;
    else if (!may_be_there || !find_entry(compile, REACH_REMOTE_ONLY))
        record(compile);
    task->met_io_error = outcome_failure(&compile->outcome) == KILN_IO_ERROR;
    return TASK_DONE;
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
    const struct entry *entry = compile->outcome.entry;
    if (!entry || entry->kind == ENTRY_PROBE || compile->outcome.origin != ORIGIN_COMPILE)
        return;
    daemon->stats.compiles++;
    daemon->stats.compile_ms += compile->compilation.elapsed_ms;
    for (struct task *build;
         !daemon->is_stopping && (build = take_pch_build(&compile->compilation));) {
        /* A build that can be preempted is a long one, which must not hold up other compiles. */
        enum priority priority = build->type->renew ? PRIORITY_BACKGROUND : PRIORITY_PCH;
        scheduler_submit(daemon->scheduler, build, priority, PCH_TIMEOUT_MS, NULL, NULL);
    }
}

static void destroy(struct task *task)
{
    struct compile *compile = (struct compile *)task;
    struct compilation *compilation = &compile->compilation;
    publish(compile, NULL, NULL);
    for (struct task *build; (build = take_pch_build(compilation));)
        build->type->destroy(build);
    if (compilation->backend->clear_state)
        compilation->backend->clear_state(compilation->state);
    free(compilation->state);
    compilation_clear(compilation);
    entry_unref(compile->outcome.entry);
    request_key_unref(compile->miss.key);
    free(compile);
}

/* Two requests share a job if this is equal. Each then checks the outcome against its own files. */
static struct digest identify(const struct miss *miss)
{
    const struct lookup *lookup = &miss->lookup;
    json_auto_t *identity = json_pack("[o, s, i, I, b]", digest_to_json(&lookup->request),
                                      lookup->target->id, lookup->code_object_version,
                                      (json_int_t)(intptr_t)miss->toolchain, miss->remote != NULL);
    /* Requests share a fetch only if their folders match, because an entry may suit one request's
     * files and not another's. */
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

static struct task *renew(const struct task *task)
{
    const struct compile *compile = (const struct compile *)task;
    return compile_task_new(compile->daemon, &compile->miss);
}

struct task *compile_task_new(struct daemon *daemon, const struct miss *miss)
{
    static const struct task_type type = {step, ask_remote, on_done, destroy, renew};
    const struct request_key *key = request_key_ref(miss->key);
    const struct unit *unit = key->unit;
    /* What may hold the time of day is of no use to other machines. */
    bool is_shared =
        miss->remote && !key->mentions_clock && remote_shares_target(miss->remote, &unit->target);
    struct remote *remote = is_shared ? miss->remote : NULL;

    struct compile *compile = must_alloc(sizeof *compile);
    *compile = (struct compile){
        .task = {&type, miss->toolchain, identify(miss),
                 .need = remote || miss->only_fetches ? TASK_NEEDS_REMOTE : TASK_NEEDS_WORKER,
                 .bytes = estimate_bytes(key),
                 .runs_in_client = key->backend->read_client_result != NULL,
                 .name = unit->family ? unit->family : unit->name, .variant = unit->variant,
                 .arch = unit->target.id},
        .daemon = daemon,
        .tiers = {daemon->cache, remote, .secret = miss->secret},
        .miss = *miss,
        .compilation = {key->backend, unit, .toolchain = miss->toolchain, .tiers = &compile->tiers,
                        .may_use_pch = daemon->config->use_pch && miss->may_use_pch,
                        .state = must_alloc(key->backend->state_size),
                        .dependencies = {&key->roots, .toolchain = miss->toolchain}},
        .outcome = {.origin = ORIGIN_COMPILE},
    };
    compile->miss.lookup.family = (struct family_search){0}; /* It points into the request. */
    return &compile->task;
}

const struct outcome *compile_outcome(const struct task *task)
{
    return &((const struct compile *)task)->outcome;
}
