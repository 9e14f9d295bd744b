#include "daemon/compile/compile.h"

#include "client/base/fields.h"
#include "client/base/file.h"
#include "client/base/memory.h"
#include "client/error.h"
#include "daemon/compile/fleet.h"
#include "daemon/compile/record.h"
#include "daemon/diagnose/inquiry.h"
#include "daemon/jobs/jobs.h"
#include "daemon/pch/pch.h"
#include "daemon/recipe/method.h"
#include "daemon/recipe/workshop.h"

enum {
    PCH_TIMEOUT_MS = 5 * 60 * 1000
};

struct compile {
    struct task task;
    struct server *server;
    struct subject *subject;
    const struct method *method;
    struct lookup lookup;
    struct fleet fleet;
    struct outcome outcome;

    char *text;      /* Of the main file. */
    char *generated; /* The last order's source, with that text in it. */
    struct findings findings;
    struct survey survey;
    struct inquiry inquiry;
    bool may_use_pch;
    json_t *wanted_pchs; /* The inputs of those that the last order would have used. */
    int64_t elapsed_ms;
};

/* Another job may have finished since the request looked. */
static bool is_cached(struct compile *compile)
{
    struct query query = lookup_query(&compile->lookup);
    cache_search(compile->server->cache, &query);
    if (query.best)
        compile->outcome = (struct outcome){query.best, .tier = TIER_HIT, .shareable = true};
    return query.best != NULL;
}

/* The survey goes by this text, so it must be the one that the key stands for. */
static char *read_main_file(struct compile *compile)
{
    const struct unit *unit = compile->subject->unit;
    if (!unit->folder)
        return must_copy(unit_find_file(unit, unit->name)->data);
    AUTO_FREE char *path = must_format("%s/%s", unit->folder, unit->name);
    size_t size = 0;
    char *text = file_read(path, UNIT_MAX_FILE_BYTES, &size, &compile->outcome.error);
    struct digest digest = digest_of_bytes(text, size);
    json_auto_t *read = digest_to_json(&digest);
    if (!json_equal(read, json_object_get(compile->subject->inputs, "source")))
        compile->findings.complete = false;
    return text;
}

static bool prepare(struct compile *compile, const char *folder)
{
    const struct unit *unit = compile->subject->unit;
    compile->text = read_main_file(compile);
    if (!compile->text || !workshop_prepare(folder, unit, &compile->outcome.error))
        return false;
    compile->method->survey(&compile->survey, unit, compile->text, &compile->findings);
    compile->may_use_pch = compile->server->config->use_pch && compile->method->pch_choices &&
                           compile->survey.mode != MODE_LEAN;
    return true;
}

static bool try_pch(struct compile *compile, json_t *inputs, json_t *order)
{
    const struct unit *unit = compile->subject->unit;
    struct cache *cache = compile->server->cache;
    struct entry *pch = pch_find(cache, compile->task.toolchain, inputs, &unit->target);
    if (!pch)
        json_array_append(compile->wanted_pchs, inputs);
    bool applied = pch && compile->method->pch_apply(pch, cache, unit, &compile->survey,
                                                     &compile->findings, order);
    entry_unref(pch);
    return applied;
}

static json_t *next_order(struct compile *compile, const char *folder)
{
    const struct unit *unit = compile->subject->unit;
    const struct layout *layout = toolchain_layout(compile->task.toolchain);
    json_t *order =
        compile->method->order(unit, &compile->survey, compile->subject->roots, layout, folder);
    free(compile->generated);
    compile->generated = record_source(unit, compile->text, order);
    json_auto_t *choices =
        compile->may_use_pch ? compile->method->pch_choices(unit, &compile->survey, layout) : NULL;
    compile->outcome.used_pch = false;
    for (size_t i = 0; i < json_array_size(choices) && !compile->outcome.used_pch; i++)
        compile->outcome.used_pch = try_pch(compile, json_array_get(choices, i), order);
    return order;
}

static bool should_retry(struct compile *compile, const json_t *report, const struct ending *ending)
{
    const json_t *reason = json_object_get(report, "reason");
    enum kiln_class failure = failure_class_find(json_get_string(reason, "class"));
    const char *log = json_get_string(report, "log");
    if (failure == KILN_TIMEOUT)
        return false;
    if (failure && compile->method->revise &&
        compile->method->revise(&compile->survey, failure, log))
        return true;
    if (!compile->outcome.used_pch || !compile->method->pch_is_suspect(failure, log, ending))
        return false;
    compile->may_use_pch = false;
    return true;
}

static void finish(struct compile *compile, json_t *report, struct ending *last)
{
    last->elapsed_ms = compile->elapsed_ms;
    compile->outcome.entry = record_entry(compile->subject, report, last, &compile->findings);
    compile->outcome.shareable = compile->findings.complete;
    record_keep(compile->server->cache, compile->outcome.entry, &compile->findings,
                compile->generated);
    fleet_publish(&compile->fleet, &compile->findings);
}

static json_t *inquire(struct compile *compile, const char *folder, const struct ending *last)
{
    json_t *order =
        inquiry_step(&compile->inquiry, last, toolchain_layout(compile->task.toolchain), folder);
    if (!order)
        finish(compile, compile->inquiry.report, &(struct ending){.kind = ENDING_ANSWERED});
    return order;
}

static enum readiness consult(struct task *task)
{
    return fleet_consult(&((struct compile *)task)->fleet);
}

static json_t *begin(struct compile *compile, const char *folder)
{
    bool needed = !is_cached(compile) && fleet_claim(&compile->fleet);
    return needed && prepare(compile, folder) ? next_order(compile, folder) : NULL;
}

static json_t *advance(struct compile *compile, const char *folder, struct ending *last)
{
    if (!last)
        return begin(compile, folder);
    if (compile->inquiry.report)
        return inquire(compile, folder, last);
    if (last->kind == ENDING_OUT_OF_TIME && fleet_rescue(&compile->fleet))
        return NULL;
    if (last->kind == ENDING_FAULT) {
        compile->outcome.error = last->error;
        return NULL;
    }
    compile->elapsed_ms += last->elapsed_ms;
    findings_read_trace(&compile->findings, folder);
    json_auto_t *report =
        compile->method->report(compile->subject->unit, &compile->survey, last, folder);
    if (should_retry(compile, report, last))
        return next_order(compile, folder);

    if (inquiry_begin(&compile->inquiry, compile->subject->unit, report))
        return inquire(compile, folder, NULL);
    finish(compile, report, last);
    return NULL;
}

static json_t *step(struct task *task, const char *folder, struct ending *last)
{
    struct compile *compile = (struct compile *)task;
    json_t *order = advance(compile, folder, last);
    task->met_io_error = outcome_failure(&compile->outcome) == KILN_IO_ERROR;
    return order;
}

/* Precompiled headers are built afterwards, so that they never compete with a first request. */
static void on_done(struct task *task)
{
    struct compile *compile = (struct compile *)task;
    struct server *server = compile->server;
    if (!compile->outcome.entry || compile->outcome.tier != TIER_MISS)
        return;
    server->stats.compiles++;
    server->stats.compile_ms += compile->elapsed_ms;
    for (size_t i = 0; i < json_array_size(compile->wanted_pchs) && !server->stopping; i++) {
        struct task *build =
            pch_task_new(server->cache, task->toolchain, json_array_get(compile->wanted_pchs, i),
                         &compile->subject->unit->target);
        jobs_submit(server->jobs, build, PRIORITY_PCH, PCH_TIMEOUT_MS, NULL, NULL);
    }
}

static void destroy(struct task *task)
{
    struct compile *compile = (struct compile *)task;
    entry_unref(compile->outcome.entry);
    fleet_clear(&compile->fleet);
    json_decref(compile->wanted_pchs);
    inquiry_clear(&compile->inquiry);
    survey_clear(&compile->survey);
    findings_clear(&compile->findings);
    subject_unref(compile->subject);
    free(compile->text);
    free(compile->generated);
    free(compile);
}

static struct digest identify(const struct lookup *lookup)
{
    const struct unit *unit = lookup->subject->unit;
    json_auto_t *identity =
        json_pack("[o, s, i, I]", digest_to_json(&lookup->subject->request), unit->target.id,
                  unit->code_object_version, (json_int_t)(intptr_t)lookup->toolchain);
    /* Finding nothing for one request's files says nothing of another's. */
    if (lookup->only_fetches)
        json_array_append_new(identity,
                              json_pack("[b, O]", lookup->may_compile, lookup->subject->roots));
    return digest_of_json(identity);
}

struct task *compile_task_new(struct server *server, const struct lookup *lookup)
{
    static const struct task_type type = {step, on_done, destroy, consult};
    const struct unit *unit = lookup->subject->unit;
    struct compile *compile = must_alloc(sizeof *compile);
    *compile = (struct compile){
        .task = {&type, lookup->toolchain, identify(lookup),
                 json_pack("{s:s, s:s, s:s}", "name", unit->family ? unit->family : unit->name,
                           "variant", unit->variant, "arch", unit->target.id)},
        .server = server,
        .subject = subject_ref((struct subject *)lookup->subject),
        .method = method_for(unit),
        .lookup = *lookup,
        .outcome = {.tier = TIER_MISS},
        .wanted_pchs = json_array(),
    };
    /* Macros and options can be as long as any source. */
    compile->task.bytes = json_dumpb(compile->subject->inputs, NULL, 0, JSON_COMPACT);
    for (size_t i = 0; i < unit->file_count; i++)
        compile->task.bytes += unit->files[i].size;
    fleet_init(&compile->fleet, server, &compile->task, &compile->lookup, &compile->outcome);
    findings_init(&compile->findings, compile->subject->roots, lookup->toolchain);
    return &compile->task;
}

const struct outcome *compile_outcome(const struct task *task)
{
    return &((const struct compile *)task)->outcome;
}
