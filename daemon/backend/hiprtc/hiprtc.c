/* A compile goes through up to three phases. The source is compiled as its scan suggests, and again
 * if a failure shows a better way. If it then lacks something that other GPUs may have, a one-line
 * source is compiled for each, so that the error can name them. A table could not say which they
 * are, since an instruction's operands count, and so does the release of the compiler. */
#include "daemon/backend/hiprtc/hiprtc.h"

#include "daemon/backend/hiprtc/diagnose.h"
#include "daemon/backend/hiprtc/recipe.h"
#include "daemon/backend/wrapper.h"

struct state {
    struct source_scan scan;
    bool avoids_pch;          /* The last result may have been the precompiled header's doing. */
    char *trial;              /* The one-line source; NULL until the trials begin. */
    const struct arch *tried; /* The GPU of the last trial. */
    struct strings able;      /* The names of the GPUs whose trial compiled. */
};

static enum shim_set choose_shims(const struct unit *unit)
{
    return unit_is_built_in(unit) ? SHIMS_DEVICE : SHIMS_ALL;
}

static bool try_pch(struct compilation *compilation, const struct source_scan *scan,
                    bool with_leading_headers, struct worker_request *request)
{
    AUTO_FREE char *head = recipe_head(compilation->unit, scan, with_leading_headers);
    AUTO_STRINGS options = recipe_options(compilation->unit, scan, &compilation->toolchain->layout);
    AUTO_ENTRY *pch = pch_find(compilation, head, &options);
    return pch_apply(pch, compilation, &scan->search_path, request);
}

static bool use_pch(struct compilation *compilation, const struct source_scan *scan,
                    struct worker_request *request)
{
    /* -O0 keeps all of a header's functions in the object, and their order would differ. */
    if (!compilation->may_use_pch || scan->mode == MODE_LEAN ||
        strings_contain(&compilation->unit->options, "-O0"))
        return false;
    return (scan->leading_headers.count > 0 && try_pch(compilation, scan, true, request)) ||
           try_pch(compilation, scan, false, request);
}

static bool request_compile(struct compilation *compilation, struct worker_request *request)
{
    const struct unit *unit = compilation->unit;
    struct state *state = compilation->state;
    struct source_scan *scan = &state->scan;
    recipe_request(unit, scan, &compilation->toolchain->layout, request);
    search_path_apply(&scan->search_path, &compilation->dependencies, compilation->workdir,
                      choose_shims(unit), request);
    repairs_apply(&scan->repairs, compilation->workdir, request);
    compilation->used_pch = !state->avoids_pch && use_pch(compilation, scan, request);
    free(compilation->source);
    compilation->source = wrapper_expand(request->source, unit, compilation->text);
    return true;
}

static bool start(struct compilation *compilation, struct worker_request *request)
{
    struct state *state = compilation->state;
    source_scan(&state->scan, compilation->unit, compilation->text, &compilation->dependencies);
    return workdir_add_files(compilation->workdir, compilation->unit, &compilation->fault) &&
           request_compile(compilation, request);
}

static bool request_trial(struct compilation *compilation, struct worker_request *request)
{
    static const struct source_scan lean = {.mode = MODE_LEAN, .dialect = DIALECT_HIP};
    const struct state *state = compilation->state;
    struct unit unit = {0};
    target_parse(state->tried->name, &unit.target, NULL);
    request->arch = must_copy(unit.target.id);
    request->name = must_copy("kiln.hip");
    request->source = must_copy(state->trial);
    request->options = recipe_options(&unit, &lean, &compilation->toolchain->layout);
    search_path_apply(&lean.search_path, &compilation->dependencies, compilation->workdir,
                      choose_shims(compilation->unit), request);
    return true;
}

static bool continue_trials(struct compilation *compilation, const struct worker_result *last,
                            struct worker_request *next)
{
    struct state *state = compilation->state;
    if (last->end != WORKER_ANSWERED && last->error.kind != KILN_UNKNOWN_ARCH)
        return false; /* A list that was cut short would mislead, so the error gets none. */
    if (last->answer.compiled)
        strings_add(&state->able, state->tried->name);
    if ((++state->tried)->vendor == VENDOR_AMD) /* The table has other vendors' GPUs last. */
        return request_trial(compilation, next);

    struct reason *reason = &compilation->report.reason;
    AUTO_FREE char *able = strings_join(&state->able, ", ");
    AUTO_FREE char *message = reason->message;
    reason->message = must_format("%s; targets that have it: %s", message, *able ? able : "none");
    return false;
}

static bool should_try_again(const struct compilation *compilation, struct state *state)
{
    enum kiln_class failure = compilation->report.reason.class;
    const char *log = compilation->report.log;
    if (failure && failure != KILN_TIMEOUT && source_scan_revise(&state->scan, failure, log))
        return true;
    state->avoids_pch = pch_is_suspect(compilation);
    return state->avoids_pch || source_scan_add_headers(&state->scan, failure, log);
}

static bool resume(struct compilation *compilation, struct worker_result *last,
                   struct worker_request *next)
{
    struct state *state = compilation->state;
    struct report *report = &compilation->report;
    if (state->trial)
        return continue_trials(compilation, last, next);
    if (!compilation_take_result(compilation, last))
        return false;
    report->dialect = must_copy(dialect_names[state->scan.dialect]);
    if (compilation_explain_result(compilation, last))
        diagnose(report, &compilation->unit->target, state->scan.has_hip_headers);

    if (should_try_again(compilation, state))
        return request_compile(compilation, next);

    size_t arch_count = 0;
    state->tried = arch_table(&arch_count);
    state->trial = report->reason.class ? diagnose_trial(report->log) : NULL;
    return state->trial && request_trial(compilation, next);
}

static void clear_state(void *data)
{
    struct state *state = data;
    source_scan_clear(&state->scan);
    free(state->trial);
    strings_clear(&state->able);
}

const struct backend backend_hiprtc = {
    .vendor = VENDOR_AMD,
    .toolchain = &toolchain_rocm,
    .traces_clock = true,
    .disassembles = true,
    .version = 3,
    .shims = choose_shims,
    .start = start,
    .resume = resume,
    .state_size = sizeof(struct state),
    .clear_state = clear_state,
};
