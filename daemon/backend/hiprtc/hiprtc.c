#include "daemon/backend/hiprtc/hiprtc.h"

#include "daemon/backend/hiprtc/diagnose.h"
#include "daemon/backend/hiprtc/prelude.h"
#include "daemon/backend/types/types.h"
#include "daemon/backend/wrapper.h"
#include "daemon/toolchain/headers.h"

/* ---- The options ---- */

/* Every supported toolchain makes this version of code object by default, or a newer one. */
enum { NEWEST_COMMON_CODE_OBJECT = 5 };

static void add_header_folders(struct strings *options, const struct layout *layout)
{
    /* hipRTC includes its built-in header before anything else. A blank file takes its place, so
     * that <kiln/prelude.h> can decide whether to include the real one. */
    STRINGS_ADD(options, "-iquote", VIEW_PREFIX "shims/kiln/blank", "-isystem",
                VIEW_PREFIX "shims");
    /* Naming /usr/include would move it ahead of the C++ library's folders, which breaks them. */
    const char *hip = map_get(&layout->roots, "hip");
    if (hip && !text_equals(hip, "/usr/include"))
        STRINGS_ADD(options, "-isystem", VIEW_PREFIX "hip");
    if (map_get(&layout->roots, "clang"))
        STRINGS_ADD(options, "-resource-dir=" VIEW_PREFIX "clang");
    STRINGS_ADD(options, "-idirafter", VIEW_PREFIX "shims/kiln/freestanding");
}

/* Returns the options that a compile shares with its precompiled header. */
static struct strings list_options(const struct unit *unit, const struct source_scan *scan,
                                   const struct layout *layout)
{
    struct strings options = {0};
    strings_addf(&options, "--offload-arch=%s", unit->target.id);
    /* Left to itself, the compiler would name a symbol after a hash of its temporary inputs. */
    STRINGS_ADD(&options, "-std=c++17", "-cuid=kiln", "-fmacro-prefix-map=" VIEW_PREFIX "src/=",
                "-fmacro-prefix-map=" VIEW_PREFIX "mem/=");
    add_header_folders(&options, layout);
    if (scan->mode == MODE_LEAN)
        STRINGS_ADD(&options, "-nogpulib");
    if (scan->mode == MODE_HOST)
        STRINGS_ADD(&options, "-U__HIPCC_RTC__");
    int version = unit->code_object_version;
    if (version > 0 && version <= NEWEST_COMMON_CODE_OBJECT)
        strings_addf(&options, "-mcode-object-version=%d", version);
    if (!unit_is_built_in(unit))
        prelude_add_device_options(&options, scan, layout);
    prelude_keep_registers_whole(&options, layout);
    prelude_add_warning_options(&options, scan);
    STRINGS_FOR_EACH (option, &unit->options) {
        if (!text_starts_with(option, OPTIONS_PRE_INCLUDE))
            strings_add(&options, option);
    }
    prelude_keep_ptx_exact(&options, scan);
    return options;
}

/*
 * ---- The wrapper ----
 *
 *     its head:  the macros that configure headers, the prelude, the source's leading headers
 *     the rest:  <kiln/before_source.h>, the user's other macros and pre-included headers, the
 * source
 *
 * A precompiled head therefore stands for exactly the text that it replaces.
 */

static struct buffer write_head(const struct unit *unit, const struct source_scan *scan,
                                bool with_leading_headers)
{
    struct buffer head = {0};
    buffer_printf(&head, "#line 1 \"" WRAPPER_NAME "\"\n");
    /* The guard keeps a wrapper from defining these macros again after a precompiled head, whose
     * headers may have changed them. */
    buffer_printf(&head, "#ifndef KILN_HEAD_MACROS\n#define KILN_HEAD_MACROS\n");
    wrapper_add_header_macros(&head, unit);
    buffer_printf(&head, "#endif\n");

    prelude_write(&head, unit, scan);
    for (size_t i = 0; with_leading_headers && i < scan->leading_headers.count; i++)
        buffer_printf(&head, "#include <%s>\n", scan->leading_headers.items[i]);
    return head;
}

static char *write_wrapper(const struct unit *unit, const struct source_scan *scan)
{
    struct buffer wrapper = write_head(unit, scan, true);
    if (!unit_is_built_in(unit))
        prelude_write_before_source(&wrapper, scan);
    wrapper_add_source(&wrapper, unit);
    return buffer_finish(&wrapper);
}

/* ---- The compile ---- */

/* How a request treats the wrapper's head. For one scan, each try is further down this list. */
enum head {
    HEAD_AS_CACHED,   /* The cache had no precompiled header for all of it. */
    HEAD_TO_BUILD,    /* The request precompiles it: see pch_may_forget_error(). */
    HEAD_PRECOMPILED, /* All of it is precompiled. */
    HEAD_AS_TEXT,     /* No precompiled header may be used. */
};

/* A source is compiled as its scan suggests, and again if a failure shows a better way. If it then
 * lacks something that other GPUs may have, a one-line source is compiled for each, so that the
 * error can name them. A table could not say which they are, since an instruction's operands count,
 * and so does the release of the compiler. */
struct state {
    struct source_scan scan;
    enum head head;
    struct type_search types;
    char *trial;              /* The one-line source; NULL until the trials begin. */
    const struct arch *tried; /* The GPU of the last trial. */
    struct strings capable;   /* The names of the GPUs whose trial compiled. */
};

static bool use_cached_pch(struct compilation *compilation, struct worker_request *request)
{
    struct state *state = compilation->state;
    const struct source_scan *scan = &state->scan;
    const struct unit *unit = compilation->unit;
    AUTO_STRINGS options = list_options(unit, scan, &compilation->toolchain->layout);
    AUTO_FREE char *head = write_head(unit, scan, true).text;
    if (pch_use(compilation, head, &options, &scan->search_path, request)) {
        state->head = HEAD_PRECOMPILED;
        return true;
    }
    /* A head without the source's leading headers saves less time, but serves more sources. */
    AUTO_FREE char *short_head = write_head(unit, scan, false).text;
    return scan->leading_headers.count > 0 &&
           pch_use(compilation, short_head, &options, &scan->search_path, request);
}

static void write_request(const struct compilation *compilation, struct worker_request *request)
{
    const struct unit *unit = compilation->unit;
    const struct state *state = compilation->state;
    request->arch = must_copy(unit->target.id);
    request->options = list_options(unit, &state->scan, &compilation->toolchain->layout);
    if (state->head != HEAD_TO_BUILD)
        prelude_add_diagnostic_options(&request->options, unit, &state->scan);
    search_path_apply(&state->scan.search_path, compilation, request);
}

static bool request_head(struct compilation *compilation, struct worker_request *request)
{
    struct state *state = compilation->state;
    state->head = HEAD_TO_BUILD;
    write_request(compilation, request);
    request->source = write_head(compilation->unit, &state->scan, true).text;
    pch_request_build(request);
    return true;
}

/* The text comes back in the way that a precompiled header does. */
static bool request_preprocessing(struct compilation *compilation, struct worker_request *request)
{
    request->bitcode = true;
    STRINGS_ADD(&request->options, "-fgpu-rdc", "-U__CLANG_RDC__", "-Xclang", "-E", "-Xclang",
                "-P");
    compilation->used_pch = false;
    return true;
}

static bool request_compile(struct compilation *compilation, enum head head,
                            struct worker_request *request)
{
    const struct unit *unit = compilation->unit;
    struct state *state = compilation->state;
    const struct source_scan *scan = &state->scan;
    /* -O0 keeps all of a header's functions in the object, and their order would differ. */
    bool suits_pch = scan->mode != MODE_LEAN && !strings_contain(&unit->options, "-O0");
    state->head = suits_pch ? head : HEAD_AS_TEXT;
    write_request(compilation, request);
    request->source = write_wrapper(unit, scan);
    repairs_apply(&scan->repairs, request);
    free(compilation->source);
    compilation->source = wrapper_expand(request->source, unit, compilation->text);
    if (scan->ptx_state == PTX_SUSPECTED)
        return request_preprocessing(compilation, request);

    request->check = !unit_is_built_in(unit);
    strings_add_all(&request->names, &unit->names);
    if (state->head == HEAD_PRECOMPILED)
        compilation->used_pch = pch_use_own(compilation, request);
    else
        compilation->used_pch = state->head == HEAD_AS_CACHED && compilation->may_use_pch &&
                                use_cached_pch(compilation, request);
    types_ask(&state->types, compilation, request);
    return compilation->fault.kind == KILN_CLASS_NONE;
}

static bool start(struct compilation *compilation, struct worker_request *request)
{
    struct state *state = compilation->state;
    source_scan(&state->scan, compilation);
    headers_note_missing(&compilation->toolchain->layout, &compilation->dependencies.system);
    return workdir_add_files(compilation->workdir, compilation->unit, &compilation->fault) &&
           request_compile(compilation, HEAD_AS_CACHED, request);
}

static bool request_trial(struct compilation *compilation, struct worker_request *request)
{
    static const struct source_scan lean = {.mode = MODE_LEAN, .dialect = DIALECT_HIP};
    const struct state *state = compilation->state;
    struct unit unit = {0};
    target_parse(state->tried->name, &unit.target, NULL);
    request->arch = must_copy(unit.target.id);
    request->source = must_copy(state->trial);
    request->options = list_options(&unit, &lean, &compilation->toolchain->layout);
    search_path_apply(&lean.search_path, compilation, request);
    return true;
}

static bool continue_trials(struct compilation *compilation, const struct worker_result *last,
                            struct worker_request *next)
{
    struct state *state = compilation->state;
    if (last->end != WORKER_ANSWERED && last->error.kind != KILN_UNKNOWN_ARCH)
        return false; /* A list that was cut short would mislead, so the error gets none. */
    if (last->answer.compiled)
        strings_add(&state->capable, state->tried->name);
    if ((++state->tried)->vendor == VENDOR_AMD) /* The table has other vendors' GPUs last. */
        return request_trial(compilation, next);

    struct reason *reason = &compilation->report.reason;
    AUTO_FREE char *gpus = strings_join(&state->capable, ", ");
    AUTO_FREE char *message = reason->message;
    reason->message = must_format("%s; targets that have it: %s", message, *gpus ? gpus : "none");
    return false;
}

/* Fills in another request for the source if the last result calls for one. */
static bool try_again(struct compilation *compilation, struct worker_request *next)
{
    struct state *state = compilation->state;
    enum kiln_class failure = compilation->report.reason.class;
    const char *log = compilation->report.log;
    if (failure == KILN_TIMEOUT || state->head == HEAD_TO_BUILD)
        return false;
    if (failure && state->head == HEAD_AS_CACHED && pch_may_forget_error(log))
        return request_head(compilation, next);
    if (failure && source_scan_revise(&state->scan, failure, log))
        return request_compile(compilation, HEAD_AS_CACHED, next);
    if (pch_is_suspect(compilation))
        return request_compile(compilation, HEAD_AS_TEXT, next);
    return source_scan_add_headers(&state->scan, failure, log) &&
           request_compile(compilation, HEAD_AS_CACHED, next);
}

static bool resume_compile(struct compilation *compilation, struct worker_result *last,
                           struct worker_request *next)
{
    struct state *state = compilation->state;
    struct report *report = &compilation->report;
    if (state->trial)
        return continue_trials(compilation, last, next);
    if (!compilation_take_result(compilation, last))
        return false;
    if (state->head == HEAD_TO_BUILD && last->end == WORKER_ANSWERED)
        return request_compile(compilation, last->answer.compiled ? HEAD_PRECOMPILED : HEAD_AS_TEXT,
                               next);
    if (state->scan.ptx_state == PTX_SUSPECTED && last->answer.compiled) {
        AUTO_FREE char *text = must_copy_bytes(compilation->code.data, compilation->code.size);
        source_scan_translate(&state->scan, text);
        return request_compile(compilation, state->head, next);
    }
    report->dialect = must_copy(dialect_names[state->scan.dialect]);
    strings_add_all(&report->ptx, &state->scan.ptx.instructions);
    AUTO_FREE char *trial = NULL;
    if (compilation_explain_result(compilation, last))
        diagnose(report, &compilation->unit->target, state->scan.has_hip_headers, &trial);
    if (report->reason.class == KILN_MISSING_HEADER &&
        strstr(report->reason.message, "HIP's headers"))
        headers_advise(&compilation->toolchain->layout, &report->reason);

    if (try_again(compilation, next))
        return true;

    size_t arch_count = 0;
    state->tried = arch_table(&arch_count);
    state->trial = must_copy(trial);
    return state->trial && request_trial(compilation, next);
}

static bool resume(struct compilation *compilation, struct worker_result *last,
                   struct worker_request *next)
{
    struct state *state = compilation->state;
    return types_resume(&state->types, compilation, last, next, resume_compile);
}

static void clear_state(void *data)
{
    struct state *state = data;
    source_scan_clear(&state->scan);
    types_clear(&state->types);
    free(state->trial);
    strings_clear(&state->capable);
}

const struct backend backend_hiprtc = {
    .vendor = VENDOR_AMD,
    .toolchain = &toolchain_rocm,
    .traces_clock = true,
    .disassembles = true,
    .recipe = "hiprtc 7",
    .shims = SHIMS_ALL,
    .start = start,
    .resume = resume,
    .state_size = sizeof(struct state),
    .clear_state = clear_state,
};
