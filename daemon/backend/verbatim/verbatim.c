#include "daemon/backend/verbatim/verbatim.h"

#include "daemon/backend/hiprtc/diagnose.h"
#include "daemon/backend/hiprtc/hiprtc.h"
#include "daemon/backend/pch/pch.h"
#include "daemon/backend/verbatim/device_libraries.h"
#include "daemon/backend/verbatim/name_use.h"
#include "daemon/worker/trace.h"

#define BUILT_IN_HEADER "hiprtc_runtime.h"

enum { MAX_LIBRARY_BYTES = 16 << 20 };

/*
 * ---- Precompiling hipRTC's built-in header, where the caller cannot tell ----
 *
 * hipRTC reads -D before its built-in header, but a precompiled header comes before any -D. The two
 * orders agree only for a macro that the header does not mention. A macro that is meant for the
 * header is built into it instead. With any other, the compile goes without a precompiled header.
 */

/* hipRTC has no function that returns its header, but the text is in the library's file. So a word
 * that is nowhere in that file is not in the header, and a false match only costs speed. */
static bool holds_word(struct blob library, const char *word)
{
    const char *end = library.data + library.size;
    size_t length = strlen(word);
    for (const char *at = library.data + 1;
         at < end && (at = memmem(at, (size_t)(end - at), word, length)); at++) {
        if (strspn(at - 1, TEXT_NAME_CHARACTERS) == 0 && strspn(at, TEXT_NAME_CHARACTERS) == length)
            return true;
    }
    return false;
}

static bool header_may_mention(const struct strings *macros, const struct layout *layout)
{
    struct blob library = {0};
    AUTO_FREE char *bytes = library.data =
        file_read(layout->libraries.items[1], MAX_LIBRARY_BYTES, &library.size, NULL);
    if (!bytes || !holds_word(library, "__hip_builtin_threadIdx_t"))
        return true; /* The header is not in this library as plain text. */
    STRINGS_FOR_EACH (macro, macros) {
        /* The header pastes some names together from parts, but none that is in capitals. */
        if (!text_matches(macro, "+([A-Z0-9_])") || holds_word(library, macro))
            return true;
    }
    return false;
}

static bool is_for_header(const struct verbatim_option *option)
{
    return option->kind == VERBATIM_MACRO &&
           text_matches(option->value, "@(_*|NDEBUG?(=*)|HIP_*|OCML_*)");
}

static bool permits_pch(const struct unit *unit, const struct layout *layout)
{
    for (size_t i = 0; i < unit->file_count; i++) {
        if (text_ends_with(unit->files[i].name, BUILT_IN_HEADER))
            return false;
    }
    AUTO_STRINGS all_macros = {0};
    AUTO_STRINGS users_macros = {0};
    for (size_t i = 0; i < unit->options.count;) {
        struct verbatim_option option;
        verbatim_option_take(&unit->options, &i, &option, NULL);
        if (option.kind == VERBATIM_NO_PCH || option.kind == VERBATIM_QUOTE_FOLDER)
            return false;
        if (option.kind != VERBATIM_MACRO)
            continue;
        /* After a precompiled header only a macro's last -D counts, and hipRTC repeats its own. */
        AUTO_FREE char *name = must_copy_bytes(option.value, strcspn(option.value, "=("));
        if (strings_contain(&all_macros, name) ||
            text_matches(name, "@(__HIPCC_RTC__|__CLANG_RDC__|HIP_VERSION_*)"))
            return false;
        strings_add(&all_macros, name);
        if (!is_for_header(&option))
            strings_add(&users_macros, name);
    }
    return users_macros.count == 0 || !header_may_mention(&users_macros, layout);
}

/* If this returns true, it has also added those of the unit's options that are still needed. */
static bool use_pch(struct compilation *compilation, struct worker_request *request)
{
    const struct unit *unit = compilation->unit;
    if (!compilation->may_use_pch || !permits_pch(unit, &compilation->toolchain->layout))
        return false;
    /* hipRTC takes a header of this name from the current folder, in place of its own. */
    if (dependencies_probe(&compilation->dependencies, TRACE_CURRENT_ROOT, "./" BUILT_IN_HEADER))
        return false;
    AUTO_STRINGS for_building = {0};
    AUTO_STRINGS for_using = {0};
    for (size_t i = 0; i < unit->options.count;) {
        struct verbatim_option option;
        verbatim_option_take(&unit->options, &i, &option, NULL);
        if (is_for_header(&option) || option.kind == VERBATIM_PLAIN)
            STRINGS_ADD(&for_building, option.flag, option.value);
        /* The header may have changed a macro that is built into it. Another -D would undo that. */
        if (!is_for_header(&option))
            STRINGS_ADD(&for_using, option.flag, option.value);
    }
    /* The header must include nothing, so that no folder matters and no other file uses a macro. */
    if (!pch_use(compilation, "\n", &for_building, NULL, request))
        return false;
    strings_add_all(&request->options, &for_using);
    return true;
}

/* Two things give a precompiled header away: how the log says that the header was included, and the
 * order of those of its functions that were not inlined. */
static bool pch_may_show(const struct compilation *compilation)
{
    const struct report *report = &compilation->report;
    if (!compilation->used_pch || report->reason.class == KILN_TIMEOUT)
        return false;
    return pch_is_suspect(compilation) || strstr(report->log, BUILT_IN_HEADER) ||
           (!report->reason.class &&
            pch_count_functions(compilation->code, "*") != report->kernels.count);
}

/* ---- The compile ---- */

/* Folders keep their real paths, since clang treats one that it knows by two names differently. */
static bool start(struct compilation *compilation, struct worker_request *request)
{
    const struct unit *unit = compilation->unit;
    request->plain = true;
    request->arch = must_copy(unit->target.id);
    request->name = must_copy(unit->name);
    request->source = must_copy(compilation->text);
    request->bitcode = strings_contain(&unit->options, "-fgpu-rdc");
    strings_add_all(&request->names, &unit->names);
    for (size_t i = 1; i < unit->file_count; i++) {
        strings_add(&request->header_names, strchr(unit->files[i].name, ':') + 1);
        strings_add(&request->header_texts, unit->files[i].data);
    }
    AUTO_FREE char *empty = workdir_empty_folder(compilation->workdir);
    map_set(&request->sealed, VIEW_START_ROOT, empty);
    STRINGS_ADD(&request->options, "-I", VIEW_PREFIX VIEW_START_ROOT);
    compilation->used_pch = use_pch(compilation, request);
    if (!compilation->used_pch)
        strings_add_all(&request->options, &unit->options);
    if (!compilation->source)
        compilation->source = must_copy(compilation->text);
    return device_libraries_show(compilation, request) &&
           compilation_show_current_folder(compilation, request);
}

struct state {
    bool is_testing_name; /* The outcome is known, and the last request only tested it. */
};

/* Returns true if it has filled in a request that fails if the source asks for its name. */
static bool examine_name(struct compilation *compilation, struct worker_request *next)
{
    if (!name_use_needs_test(compilation))
        return false;
    struct state *state = compilation->state;
    compilation->may_use_pch = compilation->used_pch;
    state->is_testing_name = start(compilation, next);
    name_use_forbid(&next->options);
    return state->is_testing_name;
}

static void finish_name_test(struct compilation *compilation, const struct worker_result *last)
{
    compilation->elapsed_ms += last->elapsed_ms;
    if (last->end != WORKER_ANSWERED)
        compilation->dependencies.are_incomplete = true;
    else if (name_use_is_ruled_out(compilation, last))
        name_use_deny(&compilation->report);
}

/* Whatever killed the worker is reported as a crash. The drop-in would pass any other fault on to
 * the real library, which would then take the caller down. */
static bool resume(struct compilation *compilation, struct worker_result *last,
                   struct worker_request *next)
{
    struct report *report = &compilation->report;
    const struct state *state = compilation->state;
    if (state->is_testing_name) {
        finish_name_test(compilation, last);
        return false;
    }
    if (!compilation_take_result(compilation, last))
        return false;
    AUTO_FREE char *log = report->log;
    bool has_answered = last->end == WORKER_ANSWERED;
    report->log = has_answered ? workdir_hide_paths(compilation->workdir, log)
                               : workdir_collect_log(compilation->workdir, "");
    report->dialect = must_copy(dialect_names[DIALECT_HIP]);
    if (has_answered && !last->answer.compiled)
        diagnose(report, &compilation->unit->target, true, NULL);
    if (!pch_may_show(compilation))
        return has_answered && examine_name(compilation, next);
    compilation->may_use_pch = false;
    return start(compilation, next);
}

const struct backend backend_verbatim = {
    .vendor = VENDOR_AMD,
    .form = &spec_form_verbatim,
    .toolchain = &toolchain_rocm,
    .needs_own_toolchain = true, /* The caller expects the object of the library that it has. */
    .traces_clock = true,
    .disassembles = true,
    .recipe = "verbatim 5",
    .shims = SHIMS_NONE,
    .start = start,
    .resume = resume,
    .state_size = sizeof(struct state),
};
