#include "daemon/backend/nvrtc/nvrtc.h"

#include "daemon/backend/types/types.h"
#include "daemon/backend/wrapper.h"
#include "daemon/toolchain/headers.h"

/* ---- Writing the request ---- */

/* Every sm_90 device runs sm_90a, which adds wgmma, and none reports itself by that name. */
static const char *compiled_arch(const struct target *target)
{
    return text_equals(target->id, "sm_90") ? "sm_90a" : target->id;
}

/* NVRTC refuses an option that is given twice, where other compilers take the last. */
static void add_options(struct strings *options, const struct unit *unit)
{
    AUTO_MAP by_name = {0};
    map_set(&by_name, "std", "-std=c++17");
    STRINGS_FOR_EACH (option, &unit->options) {
        const char *start = option + strspn(option, "-");
        AUTO_FREE char *name = must_copy_bytes(start, strcspn(start, "="));
        if (!text_starts_with(option, OPTIONS_PRE_INCLUDE))
            map_set(&by_name, name, option);
    }
    strings_addf(options, "--gpu-architecture=%s", compiled_arch(&unit->target));
    MAP_FOR_EACH (option, &by_name)
        strings_add(options, option->value);
}

static void add_search_path(const struct compilation *compilation, struct worker_request *request)
{
    const struct layout *layout = &compilation->toolchain->layout;
    strings_add(&request->options, "-I" VIEW_PREFIX "mem");
    for (size_t i = 0; i < compilation->unit->include_dirs.count; i++)
        strings_addf(&request->options, "-I" VIEW_PREFIX "I%zu", i);
    MAP_FOR_EACH (root, &layout->roots) {
        if (!text_equals(root->key, HEADERS_ROOT))
            strings_addf(&request->options, "-I" VIEW_PREFIX "%s", root->key);
    }
    STRINGS_ADD(&request->options, "-I" VIEW_PREFIX "shims/kiln/nvrtc", "-I" VIEW_PREFIX "shims");
    compilation_show_folders(compilation, request);
}

static bool start(struct compilation *compilation, struct worker_request *request)
{
    const struct unit *unit = compilation->unit;
    struct buffer wrapper = {0};
    buffer_printf(&wrapper, "#line 1 \"<defines>\"\n");
    wrapper_add_header_macros(&wrapper, unit);
    wrapper_add_source(&wrapper, unit);

    request->arch = must_copy(compiled_arch(&unit->target));
    request->name = must_copy("kiln.cu");
    request->source = buffer_finish(&wrapper);
    strings_add_all(&request->names, &unit->names);
    add_options(&request->options, unit);
    add_search_path(compilation, request);
    headers_note_missing(&compilation->toolchain->layout, &compilation->dependencies.system);
    compilation->source = wrapper_expand(request->source, unit, compilation->text);
    types_ask(compilation->state, compilation, request);
    return workdir_add_files(compilation->workdir, unit, &compilation->fault);
}

/* ---- Reading the log of NVRTC and its assembler ---- */

/* Each pattern is matched against the whole line of the first error. */
static const struct symptom {
    const char *pattern;
    enum kiln_class kind;
} symptoms[] = {
    {"*: #error directive: *", KILN_COMPILE_ERROR},
    {"*@(No space left on device|Input/output error|Too many open files)*", KILN_IO_ERROR},
    {"*: @(out of memory|Memory allocation failure)*", KILN_OUT_OF_MEMORY},
    {"nvrtc: error: failed to open*", KILN_NO_TOOLCHAIN},
    {"*: @(cannot|could not) open source file *", KILN_MISSING_HEADER},
    {"ptxas*@(not supported on|requires) .target*", KILN_MISSING_FEATURE},
    {"*identifier \"__builtin_amdgcn_*", KILN_MISSING_FEATURE},
    {"ptxas*uses too much*", KILN_RESOURCE_LIMIT},
    {"*Formal parameter space overflowed*", KILN_RESOURCE_LIMIT},
    {"ptxas application ptx input*", KILN_UNSUPPORTED_ASM},
    {"*asm constraint letter*", KILN_UNSUPPORTED_ASM},
};

/* The front end writes "FILE(LINE): error: ", and the assembler "ptxas ... fatal   : ". */
static const char *const markers[] = {"error: ", "Error: ", "error   : ", "fatal   : "};

/* Returns the message of a line that reports an error, or NULL. Indented lines quote the source. */
static const char *find_message(const char *line)
{
    for (size_t i = 0; line[0] != ' ' && i < COUNT_OF(markers); i++) {
        const char *marker = strstr(line, markers[i]);
        if (marker && !memmem(line, (size_t)(marker - line), "): warning", strlen("): warning")))
            return marker + strlen(markers[i]);
    }
    return NULL;
}

static enum kiln_class classify(const char *line)
{
    for (size_t i = 0; i < COUNT_OF(symptoms); i++) {
        if (text_matches(line, symptoms[i].pattern))
            return symptoms[i].kind;
    }
    return KILN_COMPILE_ERROR;
}

/* Adds the error's file and line, if it has a full path. Other names are of Kiln's wrapper or of
 * NVRTC's built-in text, and would mean nothing to the user. */
static void add_place(struct reason *reason, const char *line)
{
    for (const char *open = strchr(line, '('); line[0] == '/' && open;
         open = strchr(open + 1, '(')) {
        size_t digits = strspn(open + 1, "0123456789");
        if (digits > 0 && text_starts_with(open + 1 + digits, "): ")) {
            reason->file = must_copy_bytes(line, (size_t)(open - line));
            reason->line = strtol(open + 1, NULL, 10);
            return;
        }
    }
}

/* Gives a report the reason for the first error in its log. */
static void diagnose(struct report *report)
{
    AUTO_FREE char *lines = must_copy(report->log);
    const char *line = NULL;
    const char *message = NULL;
    for (char *rest = lines; rest && !message; message = find_message(line))
        line = strsep(&rest, "\n");
    struct kiln_error error;
    if (message)
        error_set(&error, classify(line), "%s", message);
    else
        error_set(&error, KILN_COMPILER_CRASH, "NVRTC failed, and its log names no error");
    reason_set(&report->reason, &error);
    if (message)
        add_place(&report->reason, line);
}

static bool lacks_toolkit_header(const struct reason *reason)
{
    return reason->class == KILN_MISSING_HEADER &&
           text_matches(
               reason->message,
               "*\"@(cub/|cuda|crt/|nv/|thrust/|cooperative_groups|mma.h|vector_types.h)*");
}

static bool resume_compile(struct compilation *compilation, struct worker_result *last,
                           struct worker_request *next)
{
    (void)next;
    if (!compilation_take_result(compilation, last))
        return false;
    compilation->report.dialect = must_copy(dialect_names[DIALECT_CUDA]);
    if (compilation_explain_result(compilation, last))
        diagnose(&compilation->report);
    if (lacks_toolkit_header(&compilation->report.reason))
        headers_advise(&compilation->toolchain->layout, &compilation->report.reason);
    return false;
}

static bool resume(struct compilation *compilation, struct worker_result *last,
                   struct worker_request *next)
{
    return types_resume(compilation->state, compilation, last, next, resume_compile);
}

static void clear_state(void *state)
{
    types_clear(state);
}

const struct backend backend_nvrtc = {
    .vendor = VENDOR_NVIDIA,
    .toolchain = &toolchain_cuda,
    .recipe = "nvrtc 4",
    .shims = SHIMS_DEVICE,
    .start = start,
    .resume = resume,
    .state_size = sizeof(struct type_search),
    .clear_state = clear_state,
};
