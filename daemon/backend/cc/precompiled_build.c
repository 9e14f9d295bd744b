/*
 * Builds a precompiled header in the background.
 *
 * A precompiled header can miscompile. For example, it forgets that one of its inline functions
 * writes a static __device__ variable, whose reads then fold to zero. So a header is kept only if
 * it gives a plain compile's bytes twice: with a sample source, and with the one that asked for
 * it.
 */
#include "daemon/backend/cc/precompiled.h"

#include "cache/keys/facts.h"
#include "daemon/backend/cc/sample.h"
#include "daemon/backend/hiprtc/diagnose.h"

#define HEADER_FILE "header.pch"

/* The preprocessor gets this line after a head, to show how often that has used __COUNTER__. */
#define COUNTER_LINE "\nkiln_counter "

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
    struct precompiled_plan plan;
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
    const struct precompiled_plan *plan = &build->plan;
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
    return must_copy(first.message ? first.message : "the compiler failed");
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
    const char *problem = output.data ? check_output(build, &output) : failure;
    if (!problem && ++build->stage < STAGE_DONE)
        return request_stage(build, next) ? TASK_NEEDS_COMPILER : TASK_DONE;
    record(build, problem);
    return TASK_DONE;
}

/* ---- The task ---- */

static void clear_plan(struct precompiled_plan *plan)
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

struct task *precompiled_build_new(const struct precompiled_plan *plan,
                                   const struct compilation *like)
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
    return precompiled_build_new(&build->plan, &build->built);
}
