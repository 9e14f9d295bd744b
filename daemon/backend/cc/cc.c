#include "daemon/backend/cc/cc.h"

#include "arch/code_object.h"
#include "arch/embedded.h"
#include "client/protocol/cc_spec.h"
#include "daemon/backend/cc/precompiled.h"
#include "daemon/backend/hiprtc/diagnose.h"

/* A shim for a host function that has no twin in HIP calls a symbol with this in its name. */
#define UNSUPPORTED_CALL "kiln_unsupported_call_"

/* The command that a worker is running. A pass goes down this list, and may skip some. */
enum stage {
    STAGE_PROBE,
    STAGE_EXPAND,
    STAGE_PREPROCESS,
    STAGE_COMPILE,
    STAGE_LINK,
};

struct state {
    enum stage stage;
    struct source_scan scan; /* Only a pass with shims has one. */
    struct frontend frontend;
    struct precompiled precompiled;
    struct blob object; /* What the front end gave. */
    char *compile_log;  /* What it said, while the linker runs. */
};

static bool has_shims(const struct compilation *compilation)
{
    return compilation->shims == SHIMS_ALL;
}

/* ---- Requests. Each function returns whether it has filled one in. ---- */

static bool request_frontend(struct compilation *compilation, enum action action,
                             struct worker_request *request)
{
    static const enum stage stages[] = {
        [ACTION_EXPAND] = STAGE_EXPAND,
        [ACTION_PREPROCESS] = STAGE_PREPROCESS,
        [ACTION_COMPILE] = STAGE_COMPILE,
    };
    struct state *state = compilation->state;
    state->stage = stages[action];
    compilation->used_pch = false;
    if (!command_run_frontend(compilation, &state->frontend, action,
                              command_source(compilation->unit), request))
        return false;
    command_list_dependencies(compilation, request);
    MAP_FOR_EACH (file, &state->scan.repairs.files) {
        if (!command_replace_file(compilation, file->key, file->value, request))
            return false;
    }
    return true;
}

static bool suits_pch(const struct compilation *compilation)
{
    const struct state *state = compilation->state;
    const struct strings *arguments = &state->frontend.arguments;
    return compilation->may_use_pch && pch_can_be_shown(compilation->tiers->cache) &&
           state->scan.repairs.rounds == 0 && !strings_contain(arguments, "-imacros") &&
           !strings_contain(arguments, "-include-pch");
}

/* The preprocessor shows which heads the source has. It is also the quickest to show that the
 * dialect was guessed wrong. */
static bool begin_attempt(struct compilation *compilation, struct worker_request *request)
{
    struct state *state = compilation->state;
    frontend_clear(&state->frontend);
    precompiled_clear(&state->precompiled);
    state->frontend = frontend_new(compilation, has_shims(compilation) ? &state->scan : NULL);
    if (state->scan.ptx_state == PTX_SUSPECTED)
        return request_frontend(compilation, ACTION_EXPAND, request);
    bool preprocesses = suits_pch(compilation) || state->scan.dialect_is_guessed;
    return request_frontend(compilation, preprocesses ? ACTION_PREPROCESS : ACTION_COMPILE,
                            request);
}

static bool start(struct compilation *compilation, struct worker_request *request)
{
    struct state *state = compilation->state;
    if (cc_is_probe(compilation->unit))
        return command_probe(compilation, request);
    compilation->source = must_copy(compilation->text);
    if (has_shims(compilation)) {
        source_scan(&state->scan, compilation);
        state->scan.mode = MODE_HOST;
    }
    return begin_attempt(compilation, request);
}

/* ---- Failures ---- */

/* Such a failure is no more than the sign that the source is to be compiled with the shims. */
static bool lacks_a_shim(const char *log)
{
    AUTO_LOG_ERROR first = log_first_error(log);
    for (size_t i = 0; i < embedded_shims.count; i++) {
        AUTO_FREE char *message = must_format("'%s' file not found", embedded_shims.files[i].path);
        if (text_starts_with(first.message, message))
            return true;
    }
    return false;
}

static bool handle_failure(struct compilation *compilation, struct worker_request *next)
{
    struct state *state = compilation->state;
    struct report *report = &compilation->report;
    map_clear(&compilation->text_parts);
    diagnose(report, &compilation->unit->target, true, NULL);
    /* The trace has every place where a header was sought, so its absence can be remembered. */
    if (report->reason.class == KILN_MISSING_HEADER)
        report->reason.class = KILN_COMPILE_ERROR;
    if (has_shims(compilation) &&
        source_scan_revise(&state->scan, report->reason.class, report->log))
        return begin_attempt(compilation, next);
    /* Only a plain compile gives all of the compiler's own diagnostics. */
    if (compilation->used_pch || (state->stage == STAGE_PREPROCESS && !lacks_a_shim(report->log)))
        return request_frontend(compilation, ACTION_COMPILE, next);
    if (state->stage == STAGE_LINK && !strstr(report->log, "two warp widths")) {
        AUTO_FREE char *log = report->log;
        report->log = must_format("%sclang++: error: amdgcn-link command failed with exit code 1 "
                                  "(use -v to see invocation)\n",
                                  log);
    }
    return false;
}

static void refuse_unsupported_calls(struct compilation *compilation)
{
    AUTO_ELF *object = code_object_open(compilation->code.data, compilation->code.size);
    AUTO_STRINGS calls = {0};
    SYMBOLS_FOR_EACH (symbol, object, SHT_SYMTAB) {
        const char *marker = strstr(symbol.name, UNSUPPORTED_CALL);
        if (marker && symbol.entry.st_shndx == SHN_UNDEF)
            strings_add_unique(&calls, marker + strlen(UNSUPPORTED_CALL));
    }
    if (calls.count == 0)
        return;
    AUTO_FREE char *names = strings_join(&calls, ", ");
    struct kiln_error error;
    error_set(&error, KILN_MISSING_FEATURE,
              "the host code of %s calls %s, for which HIP's runtime has no counterpart; port that "
              "call to ROCm's libraries",
              compilation->unit->name, names);
    reason_set(&compilation->report.reason, &error);
}

/* ---- Results. Each function returns whether it has filled in another request. ---- */

static bool keep_text(struct compilation *compilation, const char *part, char *text)
{
    if (text)
        map_set(&compilation->text_parts, part, text);
    free(text);
    return compilation->fault.kind == KILN_CLASS_NONE;
}

static bool after_expanding(struct compilation *compilation, struct worker_request *next)
{
    struct state *state = compilation->state;
    AUTO_BLOB text = command_read_output(compilation);
    if (!text.data)
        return false;
    source_scan_translate(&state->scan, text.data);
    return begin_attempt(compilation, next);
}

static bool after_preprocessing(struct compilation *compilation, struct worker_request *next)
{
    struct state *state = compilation->state;
    struct precompiled *precompiled = &state->precompiled;
    if (suits_pch(compilation) &&
        !precompiled_find_heads(precompiled, compilation, &state->frontend))
        return false;
    if (!precompiled_choose(precompiled, compilation))
        return request_frontend(compilation, ACTION_COMPILE, next);
    state->stage = STAGE_COMPILE;
    compilation->used_pch = true;
    return precompiled_compile(precompiled, compilation, &state->frontend, next);
}

static bool after_compiling(struct compilation *compilation, struct worker_request *next)
{
    struct state *state = compilation->state;
    free(state->object.data);
    state->object = command_read_output(compilation);
    if (!state->object.data)
        return false;
    if (compilation->used_pch &&
        !precompiled_finish(&state->precompiled, compilation, state->object))
        return request_frontend(compilation, ACTION_COMPILE, next);
    if (compilation->unit->target.arch->vendor != VENDOR_CPU) {
        state->stage = STAGE_LINK;
        state->compile_log = must_copy(compilation->report.log);
        return command_link(compilation, next);
    }
    precompiled_plan(&state->precompiled, compilation, &state->frontend, state->object);
    free(compilation->code.data);
    compilation->code = state->object;
    state->object = (struct blob){0};
    if (has_shims(compilation))
        refuse_unsupported_calls(compilation);
    return false;
}

static void add_compile_log(struct compilation *compilation)
{
    struct state *state = compilation->state;
    AUTO_FREE char *compile_log = state->compile_log;
    AUTO_FREE char *link_log = compilation->report.log;
    compilation->report.log = must_format("%s%s", compile_log, link_log);
    state->compile_log = NULL;
}

static bool resume(struct compilation *compilation, struct worker_result *last,
                   struct worker_request *next)
{
    struct state *state = compilation->state;
    if (!command_take_result(compilation, last))
        return false;
    AUTO_BLOB printed = command_read_stdout(compilation);
    if (!printed.data)
        return false;
    if (state->stage == STAGE_PROBE) {
        free(compilation->code.data);
        compilation->code = printed;
        printed.data = NULL;
        map_set(&compilation->text_parts, CC_PART_STATUS, last->answer.compiled ? "0" : "1");
        return false;
    }
    if (printed.size > 0)
        return error_set(&compilation->fault, KILN_FORBIDDEN, "an option has the compiler print");
    if (has_shims(compilation))
        compilation->report.dialect = must_copy(dialect_names[state->scan.dialect]);
    strings_add_all(&compilation->report.ptx, &state->scan.ptx.instructions);
    if (state->stage == STAGE_LINK)
        add_compile_log(compilation);
    if (!last->answer.compiled)
        return handle_failure(compilation, next);

    if (state->stage == STAGE_EXPAND)
        return after_expanding(compilation, next);
    if (state->stage == STAGE_LINK) {
        precompiled_plan(&state->precompiled, compilation, &state->frontend, state->object);
        return false;
    }
    if (!keep_text(compilation, CC_PART_DEPENDENCIES, command_read_dependencies(compilation)))
        return false;
    return state->stage == STAGE_PREPROCESS ? after_preprocessing(compilation, next)
                                            : after_compiling(compilation, next);
}

static void clear_state(void *data)
{
    struct state *state = data;
    source_scan_clear(&state->scan);
    frontend_clear(&state->frontend);
    precompiled_clear(&state->precompiled);
    free(state->object.data);
    free(state->compile_log);
}

const struct backend backend_cc = {
    .form = &spec_form_cc,
    .find_toolchain = cc_find_toolchain,
    .is_probe = cc_is_probe,
    .needs_own_toolchain = true,
    .traces_clock = true,
    .recipe = "cc 2",
    .shims = SHIMS_ALL,
    .start = start,
    .resume = resume,
    .state_size = sizeof(struct state),
    .clear_state = clear_state,
};
