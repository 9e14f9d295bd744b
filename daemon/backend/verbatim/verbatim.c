#include "daemon/backend/verbatim/verbatim.h"

#include "daemon/backend/hiprtc/diagnose.h"
#include "daemon/backend/hiprtc/hiprtc.h"
#include "daemon/backend/pch/pch.h"

#define BUILT_IN_HEADER "hiprtc_runtime.h"

enum { MAX_LIBRARY_BYTES = 16 << 20 };

/*
 * ---- Precompiling hipRTC's built-in header, where the caller cannot tell ----
 *
 * hipRTC reads -D before its built-in header, but a precompiled header comes before any -D. The two
 * orders agree only for a macro that the header does not mention. A macro that is meant for the
 * header is built into it instead. With any other, the compile goes without a precompiled header.
 */

/* hipRTC has no function that returns its header, but the text is in the library's file. A word
 * that is nowhere in that file is therefore not in the header, and a false match only costs
 * speed. */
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

/* A unit's options, sorted by who gets them when there is a precompiled header. */
struct sorted_options {
    struct strings for_building;
    struct strings for_using;
    struct strings all_macros;
    struct strings users_macros; /* Those that are not built into the header. */
};

/* Returns false if the option rules out a precompiled header. */
static bool sort_option(const struct verbatim_option *option, struct sorted_options *sorted)
{
    bool is_macro = option->kind == VERBATIM_MACRO;
    bool is_for_header = is_macro && text_matches(option->value, "@(_*|NDEBUG?(=*)|HIP_*|OCML_*)");
    if (is_for_header ||
        (option->kind == VERBATIM_PLAIN && !text_starts_with(option->flag, VERBATIM_PREFIX_MAP)))
        STRINGS_ADD(&sorted->for_building, option->flag, option->value);
    /* The header may have changed a macro that is built into it, and a second -D would undo that.
     */
    if (!is_for_header)
        STRINGS_ADD(&sorted->for_using, option->flag, option->value);
    if (!is_macro)
        return option->kind != VERBATIM_NO_PCH && option->kind != VERBATIM_QUOTE_FOLDER;

    /* After a precompiled header only a macro's last -D counts, and hipRTC gives its own again. */
    AUTO_FREE char *name = must_copy_bytes(option->value, strcspn(option->value, "=("));
    if (strings_contain(&sorted->all_macros, name) ||
        text_matches(name, "@(__HIPCC_RTC__|__CLANG_RDC__|HIP_VERSION_*)"))
        return false;
    strings_add(&sorted->all_macros, name);
    if (!is_for_header)
        strings_add(&sorted->users_macros, name);
    return true;
}

static bool permits_pch(const struct compilation *compilation, struct sorted_options *sorted)
{
    const struct unit *unit = compilation->unit;
    for (size_t i = 0; i < unit->file_count; i++) {
        if (text_ends_with(unit->files[i].name, BUILT_IN_HEADER))
            return false;
    }
    for (size_t i = 0; i < unit->options.count;) {
        struct verbatim_option option;
        verbatim_option_take(&unit->options, &i, &option, NULL);
        if (!sort_option(&option, sorted))
            return false;
    }
    return sorted->users_macros.count == 0 ||
           !header_may_mention(&sorted->users_macros, &compilation->toolchain->layout);
}

/* If the header includes nothing, it depends on no folder, and no other file can use a macro. */
static bool includes_nothing(const struct entry *pch)
{
    MAP_FOR_EACH (fact, &pch->files) {
        if (text_starts_with(fact->key, "early/"))
            return false;
    }
    return true;
}

/* Adds the unit's options to the request, in the form that suits whether it returns true. */
static bool use_pch(struct compilation *compilation, struct worker_request *request)
{
    struct sorted_options sorted = {0};
    bool is_permitted = compilation->may_use_pch && permits_pch(compilation, &sorted);
    AUTO_ENTRY *pch = is_permitted ? pch_find(compilation, "\n", &sorted.for_building) : NULL;
    bool is_used = pch && includes_nothing(pch) &&
                   pch_apply(pch, compilation, &(struct search_path){0}, request);
    strings_add_all(&request->options, is_used ? &sorted.for_using : &compilation->unit->options);
    strings_clear(&sorted.for_building);
    strings_clear(&sorted.for_using);
    strings_clear(&sorted.all_macros);
    strings_clear(&sorted.users_macros);
    return is_used;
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
    if (!compilation->source)
        compilation->source = must_copy(compilation->text);
    return true;
}

/* Returns the compiler's log as it is, but for the WORKDIR/comgr-RANDOM/KIND/ before each name. */
static char *without_temporary_folders(const char *log, const char *workdir)
{
    AUTO_FREE char *prefix = must_format("%s/comgr-", workdir);
    struct buffer tidy = {0};
    for (const char *path = strstr(log, prefix); path; path = strstr(log, prefix)) {
        buffer_add(&tidy, log, (size_t)(path - log));
        log = path + strlen(prefix);
        for (int folder = 0; folder < 2; folder++) {
            size_t length = strcspn(log, "/\n");
            log += log[length] == '/' ? length + 1 : 0;
        }
    }
    buffer_add(&tidy, log, strlen(log));
    return buffer_finish(&tidy);
}

/* Whatever killed the worker is reported as a crash. The drop-in would pass any other fault on to
 * the real library, which would then take the caller down. */
static bool resume(struct compilation *compilation, struct worker_result *last,
                   struct worker_request *next)
{
    struct report *report = &compilation->report;
    if (!compilation_take_result(compilation, last))
        return false;
    AUTO_FREE char *log = report->log;
    bool has_answered = last->end == WORKER_ANSWERED;
    report->log = has_answered ? without_temporary_folders(log, compilation->workdir)
                               : workdir_collect_log(compilation->workdir, "");
    report->dialect = must_copy(dialect_names[DIALECT_HIP]);
    if (has_answered && !last->answer.compiled)
        diagnose(report, &compilation->unit->target, true);
    if (!pch_may_show(compilation))
        return false;
    compilation->may_use_pch = false;
    return start(compilation, next);
}

static enum shim_set no_shims(const struct unit *unit)
{
    (void)unit;
    return SHIMS_NONE;
}

const struct backend backend_verbatim = {
    .vendor = VENDOR_AMD,
    .form = &spec_form_verbatim,
    .toolchain = &toolchain_rocm,
    .needs_own_toolchain = true, /* The caller expects the object of the library that it has. */
    .traces_clock = true,
    .disassembles = true,
    .version = 3,
    .shims = no_shims,
    .start = start,
    .resume = resume,
};
