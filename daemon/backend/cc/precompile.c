/*
 * Chooses heads to precompile, and builds their headers in the background.
 *
 * A precompiled header can miscompile. For example, it forgets that one of its inline functions
 * writes a static __device__ variable, whose reads then fold to zero. So a header is kept only if
 * it gives a plain compile's bytes twice: with a sample source, and for the source that it was
 * built for.
 */
#include "daemon/backend/cc/precompiled.h"

#include "cache/keys/facts.h"
#include "daemon/backend/cc/sample.h"
#include "daemon/backend/hiprtc/diagnose.h"

#include <utlist.h>

#define HEADER_FILE "header.pch"

/* The preprocessor gets this line after a head, to show how often that has used __COUNTER__. */
#define COUNTER_LINE "\nkiln_counter "

/* What a build is given. It owns its members. */
struct plan {
    struct unit *unit;
    struct frontend frontend;
    struct string_map roots;
    json_t *inputs;
    struct digest head;
    char *head_text;
    struct string_map rest; /* The source's open files, without the head. */
    struct digest object;   /* What the source compiles to. */
};

/* The commands of a build, in their order. */
enum stage {
    STAGE_PREPROCESS_HEAD,
    STAGE_PRECOMPILE,
    STAGE_HEAD_PLAIN,
    STAGE_HEAD_PRECOMPILED,
    STAGE_SOURCE_PRECOMPILED,
    STAGE_DONE,
};

struct build {
    struct task task;
    struct plan plan;
    struct tiers tiers;
    enum stage stage;
    struct compilation built; /* The first two stages, which give the entry its facts and log. */
    struct compilation trial; /* The other stages. */
    struct string_map macros;
    char *sample;
    char *counting;            /* See PRECOMPILED_COUNTING. */
    struct digest head_object; /* These two are from STAGE_HEAD_PLAIN. */
    char *head_log;
};

/* ---- The stages ---- */

static struct compilation *compilation_of(struct build *build)
{
    return build->stage <= STAGE_PRECOMPILE ? &build->built : &build->trial;
}

static bool request_stage(struct build *build, struct worker_request *request)
{
    const struct {
        enum action action;
        const char *ending;
    } plain_stages[] = {
        [STAGE_PREPROCESS_HEAD] = {ACTION_PREPROCESS, COUNTER_LINE "__COUNTER__\n"},
        [STAGE_PRECOMPILE] = {ACTION_PRECOMPILE, ""},
        [STAGE_HEAD_PLAIN] = {ACTION_COMPILE, build->sample},
    };
    const struct plan *plan = &build->plan;
    struct compilation *compilation = compilation_of(build);
    const char *source = command_source(plan->unit);
    request->is_background = true;
    if (build->stage > STAGE_HEAD_PLAIN) {
        AUTO_MAP sample = {0};
        map_set(&sample, source, build->sample);
        const struct string_map *texts =
            build->stage == STAGE_HEAD_PRECOMPILED ? &sample : &plan->rest;
        return precompiled_request(compilation, &plan->frontend, VIEW_PREFIX "mem/" HEADER_FILE,
                                   source, texts, request) &&
               command_include_text(compilation, build->counting, request);
    }

    AUTO_FREE char *head_file =
        must_format("%.*s" PRECOMPILED_HEAD_FILE, (int)(path_name(source) - source), source);
    /* An object holds the name of its source, so the two that are compared must have the same. */
    const char *file = build->stage == STAGE_HEAD_PLAIN ? source : head_file;
    AUTO_FREE char *text = must_format("%s%s", plan->head_text, plain_stages[build->stage].ending);
    return command_run_frontend(compilation, &plan->frontend, plain_stages[build->stage].action,
                                file, request) &&
           command_replace_file(compilation, file, text, request);
}

/* Takes over the preprocessor's output for the head. Returns why that rules it out, or NULL. */
static const char *check_head(struct build *build, struct blob *output)
{
    const char *counter = strstr(output->data, COUNTER_LINE);
    struct buffer counting = {0};
    for (long i = counter ? strtol(counter + strlen(COUNTER_LINE), NULL, 10) : 0; i > 0; i--)
        buffer_printf(&counting, "#if __COUNTER__\n#endif\n");
    build->counting = buffer_finish(&counting);

    struct heads heads = heads_find(*output);
    *output = (struct blob){0};
    /* The head's directives have been taken out of their files, which may change their meaning. */
    bool is_same =
        heads.count > 0 && digest_equals(&heads.items[heads.count - 1].digest, &build->plan.head);
    map_set_all(&build->macros, &heads.macros);
    heads_clear(&heads);
    build->sample = sample_write(&build->built.dependencies);
    return is_same ? NULL : "its includes mean something else by themselves";
}

/* Returns why the last stage's output rules the header out, or NULL. */
static const char *check_output(struct build *build, struct blob *output)
{
    if (build->stage == STAGE_PREPROCESS_HEAD)
        return check_head(build, output);
    if (build->stage == STAGE_PRECOMPILE) {
        AUTO_FREE char *path = must_format("%s/mem/" HEADER_FILE, build->built.workdir);
        free(build->built.code.data);
        build->built.code = *output;
        *output = (struct blob){0};
        bool is_written = file_write(path, build->built.code.data, build->built.code.size, NULL);
        return is_written ? NULL : "the worker's folder is full";
    }
    struct digest digest = digest_of_bytes(output->data, output->size);
    const char *log = build->trial.report.log;
    if (build->stage == STAGE_HEAD_PLAIN) {
        build->head_object = digest;
        build->head_log = must_copy(log);
    }
    if (build->stage == STAGE_HEAD_PRECOMPILED &&
        !precompiled_keeps_warnings(build->head_log, build->built.report.log, log))
        return "it changes the warnings";
    bool is_of_source = build->stage == STAGE_SOURCE_PRECOMPILED;
    return digest_equals(&digest, is_of_source ? &build->plan.object : &build->head_object)
               ? NULL
               : "it changes the object";
}

/* The head's digest already covers where files were sought, and which of them were one. */
static void keep_files_read(struct string_map *facts)
{
    AUTO_MAP all = *facts;
    *facts = (struct string_map){0};
    MAP_FOR_EACH (fact, &all) {
        if (fact_is_file(fact->value))
            map_set(facts, fact->key, fact->value);
    }
}

static void record(struct build *build, const char *problem)
{
    struct compilation *built = &build->built;
    keep_files_read(&built->dependencies.files);
    keep_files_read(&built->dependencies.system);
    map_set_all(&built->report.names, &build->macros);
    map_set(&built->report.names, PRECOMPILED_COUNTING, build->counting);
    struct kiln_error failure = {0};
    if (problem)
        error_set(&failure, KILN_COMPILE_ERROR, "%s, in %s", problem, build->plan.unit->name);
    pch_record(built, build->plan.inputs, &build->plan.unit->target, failure);
}

static char *explain_failure(const struct compilation *compilation)
{
    if (compilation->fault.kind != KILN_CLASS_NONE)
        return must_copy(compilation->fault.message);
    if (compilation->report.reason.class != KILN_CLASS_NONE)
        return must_copy(compilation->report.reason.message);
    AUTO_LOG_ERROR first = log_first_error(compilation->report.log);
    return must_copy(first.message);
}

static enum task_need step(struct task *task, const char *workdir, struct worker_result *last,
                           struct worker_request *next)
{
    struct build *build = (struct build *)task;
    if (!last) {
        build->built.workdir = build->trial.workdir = workdir;
        AUTO_ENTRY *built_meanwhile = precompiled_find(&build->built, build->plan.inputs);
        if (built_meanwhile || !workdir_prepare(workdir, build->built.shims, NULL))
            return TASK_DONE;
        return request_stage(build, next) ? TASK_NEEDS_COMPILER : TASK_DONE;
    }
    struct compilation *compilation = compilation_of(build);
    bool has_run = command_take_result(compilation, last) && last->answer.compiled;
    AUTO_BLOB output = has_run ? command_read_output(compilation) : (struct blob){0};
    AUTO_FREE char *failure = output.data ? NULL : explain_failure(compilation);
    const char *problem = failure ? failure : check_output(build, &output);
    if (!problem && ++build->stage < STAGE_DONE)
        return request_stage(build, next) ? TASK_NEEDS_COMPILER : TASK_DONE;
    record(build, problem);
    return TASK_DONE;
}

/* ---- The task ---- */

static void clear_plan(struct plan *plan)
{
    unit_unref(plan->unit);
    frontend_clear(&plan->frontend);
    map_clear(&plan->roots);
    json_decref(plan->inputs);
    free(plan->head_text);
    map_clear(&plan->rest);
}

static void destroy(struct task *task)
{
    struct build *build = (struct build *)task;
    clear_plan(&build->plan);
    compilation_clear(&build->built);
    compilation_clear(&build->trial);
    map_clear(&build->macros);
    free(build->head_log);
    free(build->sample);
    free(build->counting);
    free(build);
}

static struct task *renew(const struct task *task);

/* Copies the plan. `like` gives the back end, the toolchain and the cache. */
static struct task *build_new(const struct plan *plan, const struct compilation *like)
{
    static const struct task_type type = {.step = step, .destroy = destroy, .renew = renew};
    struct build *build = must_alloc(sizeof *build);
    json_auto_t *identity =
        json_pack("[O, I]", plan->inputs, (json_int_t)(intptr_t)like->toolchain);
    *build = (struct build){
        .task = {&type, like->toolchain, digest_of_json(identity), .need = TASK_NEEDS_WORKER,
                 .is_pch = true},
        .plan = {unit_ref(plan->unit), .frontend.prelude = must_copy(plan->frontend.prelude),
                 .inputs = json_deep_copy(plan->inputs), .head = plan->head,
                 .head_text = must_copy(plan->head_text), .object = plan->object},
        .tiers = {.cache = like->tiers->cache},
    };
    strings_add_all(&build->plan.frontend.arguments, &plan->frontend.arguments);
    map_set_all(&build->plan.roots, &plan->roots);
    map_set_all(&build->plan.rest, &plan->rest);
    build->built = build->trial = (struct compilation){
        like->backend,          plan->unit,
        .shims = like->shims,   .toolchain = like->toolchain,
        .tiers = &build->tiers, .dependencies = {&build->plan.roots, .toolchain = like->toolchain}};
    build->built.text = must_copy(plan->head_text);
    return &build->task;
}

static struct task *renew(const struct task *task)
{
    const struct build *build = (const struct build *)task;
    return build_new(&build->plan, &build->built);
}

/* ---- Choosing heads ---- */

/* One compile's choice. */
struct choice {
    struct compilation *compilation;
    const struct frontend *frontend;
    const struct precompiled *precompiled;
    const struct heads *heads;
    struct digest object;
    size_t covered; /* The size of the longest head that has a header, or is to get one. */
};

/* Returns whether an earlier compile had a head with these inputs, and remembers this one. */
static bool was_seen(const json_t *inputs)
{
    enum { SLOTS = 1 << 14 };
    static _Atomic uint64_t seen[SLOTS];
    struct digest digest = digest_of_json(inputs);
    uint64_t number = 0;
    memcpy(&number, digest.bytes, sizeof number);
    return atomic_exchange(&seen[number % SLOTS], number) == number;
}

/* Returns how many heads there are up to the longest that an earlier compile had too. */
static size_t count_shared(const struct choice *choice)
{
    size_t count = 0;
    for (size_t i = 0; i < choice->heads->count; i++) {
        json_auto_t *inputs = precompiled_inputs(choice->precompiled, &choice->heads->items[i]);
        count = was_seen(inputs) ? i + 1 : count;
    }
    return count;
}

/* Returns how many heads there are before the body of the last header. That is often the kernel's
 * own, which the next build's macros or an edit will change. */
static size_t count_before_last_body(const struct heads *heads)
{
    const struct head *last = &heads->items[heads->count - 1];
    return heads->count - (heads->count > 1 && last[-1].open_count > last->open_count);
}

/* Plans a header for the longest usable head of the first `count`, if that would cover at least
 * this much more of the preprocessor's output. */
static void plan_longest(struct choice *choice, size_t count, size_t min_gain_per_mille)
{
    struct compilation *compilation = choice->compilation;
    size_t min_size = choice->covered + choice->heads->text.size * min_gain_per_mille / 1000;
    size_t max_size = SIZE_MAX;
    for (size_t i = count; i-- > 0 && choice->heads->items[i].size > min_size;) {
        const struct head *head = &choice->heads->items[i];
        json_auto_t *inputs = precompiled_inputs(choice->precompiled, head);
        AUTO_ENTRY *known = head->size <= max_size ? precompiled_find(compilation, inputs) : NULL;
        /* A head that is nearly as long as one that has failed would most likely fail too. */
        if (known && entry_failure(known))
            max_size = head->size - head->size / 100;
        AUTO_MAP rest = {0};
        if (known || head->size > max_size || !precompiled_skip_head(compilation, head, &rest))
            continue;
        AUTO_FREE char *directives = strings_join(&head->directives, "\n");
        AUTO_FREE char *text = must_format("%s%s", directives, *directives ? "\n" : "");
        struct plan plan = {(struct unit *)compilation->unit,
                            *choice->frontend,
                            *compilation->dependencies.user_roots,
                            inputs,
                            head->digest,
                            text,
                            rest,
                            choice->object};
        struct task *task = build_new(&plan, compilation);
        LL_APPEND(compilation->pch_builds, task);
        choice->covered = head->size;
        return;
    }
}

/* Debugging information holds a checksum of each file, so there no file may lose any lines. */
static bool has_debug_info(const struct frontend *frontend)
{
    STRINGS_FOR_EACH (option, &frontend->arguments) {
        if (text_starts_with(option, "-debug-info-kind="))
            return true;
    }
    return false;
}

void precompiled_plan(const struct precompiled *precompiled, struct compilation *compilation,
                      const struct frontend *frontend, struct blob object)
{
    enum { SHARED_GAIN_PER_MILLE = 1, GUESSED_GAIN_PER_MILLE = 150 };
    const struct heads *heads = &precompiled->heads;
    if (heads->count == 0)
        return;
    struct choice choice = {compilation,
                            frontend,
                            precompiled,
                            heads,
                            digest_of_bytes(object.data, object.size),
                            precompiled->head ? precompiled->head->size : 0};
    size_t usable = has_debug_info(frontend) ? 1 : heads->count;
    size_t shared = count_shared(&choice);
    plan_longest(&choice, MIN(usable, shared), SHARED_GAIN_PER_MILLE);
    plan_longest(&choice, MIN(usable, count_before_last_body(heads)), GUESSED_GAIN_PER_MILLE);
}
