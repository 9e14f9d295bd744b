#include "daemon/backend/cc/command.h"

#include "client/base/paths.h"
#include "client/protocol/cc_spec.h"
#include "daemon/backend/cc/cc.h"
#include "daemon/backend/hiprtc/diagnose.h"
#include "daemon/backend/hiprtc/prelude.h"
#include "daemon/worker/trace.h"

/* These files are in the folder that the compiler sees as the root "mem". */
#define PRELUDE "prelude.h"
#define EMPTY_BUNDLE "bundle"
#define OUTPUT "output"
#define CODE "code"
#define DEPENDENCIES "dependencies"

enum { MAX_TEXT_BYTES = 16 << 20 };

static char *own_file(const struct compilation *compilation, const char *name)
{
    return must_format("%s/mem/%s", compilation->workdir, name);
}

static bool write_own_file(struct compilation *compilation, const char *name, const char *text)
{
    AUTO_FREE char *path = own_file(compilation, name);
    return file_write(path, text, strlen(text), &compilation->fault);
}

/* ---- The front end ---- */

const char *command_source(const struct unit *unit)
{
    return unit->options.items[unit->options.count - 1];
}

static bool is_for_host(const struct unit *unit)
{
    return unit->target.arch->vendor == VENDOR_CPU;
}

/* Adds options that are spelt for the driver, as the driver would pass them on. */
static void add_driver_options(struct strings *arguments, const struct strings *options)
{
    STRINGS_FOR_EACH (option, options) {
        if (text_equals(option, "-fno-strict-aliasing"))
            strings_add(arguments, "-relaxed-aliasing");
        else if (text_equals(option, "-fno-slp-vectorize"))
            strings_remove(arguments, "-vectorize-slp");
        else if (text_equals(option, "-ferror-limit=0"))
            STRINGS_ADD(arguments, "-ferror-limit", "0");
        else if (text_starts_with(option, "-mllvm="))
            STRINGS_ADD(arguments, "-mllvm", text_after(option, "-mllvm="));
        else if (!text_equals(option, "-Xclang"))
            strings_add(arguments, option);
    }
}

/* Moves the include folders of SDKs, such as CUDA's, to the end of the search path. */
static void search_toolkits_last(struct strings *arguments, const struct compilation *compilation,
                                 const struct source_scan *scan)
{
    const struct string_map *roots = compilation->dependencies.user_roots;
    for (size_t i = 0; i + 1 < arguments->count; i++) {
        if (!cc_names_include_folder(arguments->items[i]))
            continue;
        AUTO_FREE char *folder =
            must(path_resolve(map_get(roots, TRACE_CURRENT_ROOT), arguments->items[i + 1]));
        STRINGS_FOR_EACH (root, &scan->search_path.late) {
            const char *rest = path_below(folder, map_get(roots, root));
            if (rest && text_consists_of(rest, "/")) {
                free(arguments->items[i]);
                arguments->items[i] = must_copy("-idirafter");
            }
        }
    }
}

/* The prelude follows the first header that the driver includes, which declares HIP's keywords. */
static void add_shims(struct frontend *frontend, const struct compilation *compilation,
                      const struct source_scan *scan)
{
    struct strings *arguments = &frontend->arguments;
    search_toolkits_last(arguments, compilation, scan);
    size_t place = 0;
    while (place < arguments->count && !text_equals(arguments->items[place], "-include"))
        place++;
    place = MIN(place + 2, arguments->count);
    strings_insert(arguments, place, VIEW_PREFIX "mem/" PRELUDE);
    strings_insert(arguments, place, "-include");

    /* The wrappers of HIP's headers must come before any folder of the user's that has those. */
    AUTO_STRINGS options = {0};
    strings_insert(arguments, 2, "-I" VIEW_PREFIX "shims/kiln/ahead");
    strings_insert(arguments, 2, "-isystem" VIEW_PREFIX "shims");
    if (!is_for_host(compilation->unit)) {
        prelude_add_device_options(&options, scan, &compilation->toolchain->layout);
        prelude_keep_registers_whole(&options, &compilation->toolchain->layout);
    }
    prelude_add_warning_options(&options, scan);
    prelude_add_diagnostic_options(&options, compilation->unit, scan);
    add_driver_options(arguments, &options);
    prelude_keep_ptx_exact(arguments, scan);

    struct buffer prelude = {0};
    buffer_printf(&prelude, "#pragma clang system_header\n#define KILN_HOST_RUNS\n");
    int64_t wave_size = json_get_integer(compilation->unit->form_inputs, "wave_size");
    if (wave_size > 0)
        buffer_printf(&prelude, "#define KILN_HOST_WAVE_SIZE %" PRId64 "\n", wave_size);
    prelude_write(&prelude, compilation->unit, scan);
    prelude_write_before_source(&prelude, scan);
    frontend->prelude = buffer_finish(&prelude);
}

struct frontend frontend_new(const struct compilation *compilation, const struct source_scan *scan)
{
    enum { SOURCE_WORDS = 3 }; /* These are -x hip SOURCE. */
    const struct strings *command = &compilation->unit->options;
    struct frontend frontend = {0};
    for (size_t i = 0; i + SOURCE_WORDS < command->count; i++)
        strings_add(&frontend.arguments, command->items[i]);
    strings_remove(&frontend.arguments, "-emit-obj");
    /* The host's object gets one byte in place of the GPUs' code, which the stand-in puts in. */
    if (is_for_host(compilation->unit))
        STRINGS_ADD(&frontend.arguments, "-fcuda-include-gpubinary",
                    VIEW_PREFIX "mem/" EMPTY_BUNDLE);
    if (scan)
        add_shims(&frontend, compilation, scan);
    return frontend;
}

void frontend_clear(struct frontend *frontend)
{
    strings_clear(&frontend->arguments);
    free(frontend->prelude);
    frontend->prelude = NULL;
}

/* ---- Requests ---- */

static bool begin_request(struct compilation *compilation, struct worker_request *request)
{
    const struct unit *unit = compilation->unit;
    request->arch = must_copy(unit->target.id);
    request->plain = true;
    request->environment = cc_read_list(unit, "environment");
    strings_addf(&request->environment, "LD_LIBRARY_PATH=%s",
                 unit->library_path ? unit->library_path : "");
    AUTO_FREE char *view = must(paths_installed("libexec/kiln/libkiln-view.so"));
    strings_addf(&request->environment, "LD_PRELOAD=%s", view);
    workdir_show(compilation->workdir, compilation->shims, request);
    return compilation_show_current_folder(compilation, request);
}

bool command_run_frontend(struct compilation *compilation, const struct frontend *frontend,
                          enum action action, const char *source, struct worker_request *request)
{
    static const char *const actions[][4] = {
        [ACTION_EXPAND] = {"-E", "-P"},
        [ACTION_PREPROCESS] = {"-E", "-dD", "-dI"},
        /* The head's own file will not be there when the header is used, so files are embedded.
         * -fpch-instantiate-templates would be faster, but reorders the functions of some objects.
         */
        [ACTION_PRECOMPILE] = {"-emit-pch", "-fmodules-embed-all-files", "-fno-pch-timestamp"},
        [ACTION_COMPILE] = {"-emit-obj"},
    };
    AUTO_FREE char *output = own_file(compilation, OUTPUT);
    unlink(output);
    strings_add_all(&request->options, &frontend->arguments);
    strings_add_array(&request->options, actions[action]);
    STRINGS_ADD(&request->options, "-o", output, "-x", "hip", source);
    /* clang would make each path in a precompiled header absolute, and so change __builtin_FILE. */
    request->hides_own_folder = action == ACTION_PRECOMPILE;
    return begin_request(compilation, request) && write_own_file(compilation, EMPTY_BUNDLE, "?") &&
           (!frontend->prelude || write_own_file(compilation, PRELUDE, frontend->prelude));
}

bool command_link(struct compilation *compilation, struct worker_request *request)
{
    AUTO_STRINGS link = cc_read_list(compilation->unit, "link");
    AUTO_FREE char *linker = realpath(link.items[0], NULL);
    if (!linker || !strings_contain(&compilation->toolchain->layout.identity, linker))
        return error_set(&compilation->fault, KILN_NO_TOOLCHAIN,
                         "%s is not the linker beside the compiler", link.items[0]);
    AUTO_FREE char *object = own_file(compilation, OUTPUT);
    request->name = own_file(compilation, CODE);
    request->check = compilation->shims == SHIMS_ALL;
    STRINGS_FOR_EACH (word, &link) {
        const char *file = text_equals(word, CC_OBJECT) ? object : NULL;
        file = text_equals(word, CC_CODE) ? request->name : file;
        strings_add(&request->options, file ? file : word);
    }
    return begin_request(compilation, request);
}

bool command_probe(struct compilation *compilation, struct worker_request *request)
{
    strings_add_all(&request->options, &compilation->unit->options);
    return begin_request(compilation, request);
}

/* Returns the path under which the compiler sees the text, which the caller frees. */
static char *add_text(struct compilation *compilation, const char *text,
                      const struct worker_request *request)
{
    AUTO_FREE char *name = must_format("text%zu", request->options.count);
    return write_own_file(compilation, name, text) ? must_format(VIEW_PREFIX "mem/%s", name) : NULL;
}

bool command_replace_file(struct compilation *compilation, const char *path, const char *text,
                          struct worker_request *request)
{
    AUTO_FREE char *copy = add_text(compilation, text, request);
    if (copy) {
        strings_add(&request->options, "-remap-file");
        strings_addf(&request->options, "%s;%s", path, copy);
    }
    return copy != NULL;
}

bool command_include_text(struct compilation *compilation, const char *text,
                          struct worker_request *request)
{
    AUTO_FREE char *header = add_text(compilation, text, request);
    if (header)
        STRINGS_ADD(&request->options, "-include", header);
    return header != NULL;
}

void command_list_dependencies(const struct compilation *compilation,
                               struct worker_request *request)
{
    AUTO_FREE char *path = own_file(compilation, DEPENDENCIES);
    STRINGS_ADD(&request->options, "-dependency-file", path, "-MT", "x");
}

/* ---- Results ---- */

static struct blob read_bytes(struct compilation *compilation, const char *name, size_t max_bytes)
{
    AUTO_FREE char *path = must_format("%s/%s", compilation->workdir, name);
    struct blob bytes = {0};
    bytes.data = file_read(path, max_bytes, &bytes.size, &compilation->fault);
    return bytes;
}

static char *read_text(struct compilation *compilation, const char *name)
{
    AUTO_BLOB bytes = read_bytes(compilation, name, MAX_TEXT_BYTES);
    json_auto_t *text = bytes.data ? json_stringn(bytes.data, bytes.size) : NULL;
    if (bytes.data && !text)
        error_set(&compilation->fault, KILN_FORBIDDEN, "the compiler's %s is not UTF-8", name);
    return must_copy(json_string_value(text));
}

bool command_take_result(struct compilation *compilation, struct worker_result *result)
{
    if (!compilation_take_result(compilation, result) || result->end == WORKER_OUT_OF_TIME ||
        result->end == WORKER_OVER_MEMORY)
        return false;
    struct kiln_error *fault = &compilation->fault;
    if (result->end != WORKER_ANSWERED)
        return error_set(fault, result->error.kind, "%s", result->error.message);
    if (compilation->dependencies.wrote_elsewhere)
        return error_set(fault, KILN_FORBIDDEN, "an option has the compiler write another file");
    AUTO_FREE char *printed = read_text(compilation, WORKER_STDERR_FILE);
    if (!printed)
        return false;
    if (strstr(printed, "cannot be preloaded") || strstr(printed, "unable to execute command") ||
        strstr(printed, "No space left on device"))
        return error_set(fault, KILN_IO_ERROR, "in a worker: %.*s", (int)strcspn(printed, "\n"),
                         printed);
    /* Of LLVM's fatal errors, only those that PTX causes are the source's fault. */
    const char *fatal_error = log_find_fatal_error(printed);
    if (fatal_error && !log_has_fatal_ptx(printed))
        return error_set(fault, KILN_COMPILER_CRASH, "%.*s", (int)strcspn(fatal_error, "\n"),
                         fatal_error);
    AUTO_FREE char *tidy = workdir_hide_paths(compilation->workdir, printed);
    AUTO_FREE char *from_checks = compilation->report.log;
    compilation->report.log = must_format("%s%s%s", tidy, from_checks + strspn(from_checks, "\n"),
                                          *from_checks ? "\n" : "");
    return true;
}

struct blob command_read_output(struct compilation *compilation)
{
    return read_bytes(compilation, "mem/" OUTPUT, WORKER_MAX_FILE_BYTES);
}

struct blob command_read_stdout(struct compilation *compilation)
{
    return read_bytes(compilation, WORKER_STDOUT_FILE, MAX_TEXT_BYTES);
}

/* The file is a rule for make. Kiln's own headers are left out, since no build could find them. */
char *command_read_dependencies(struct compilation *compilation)
{
    static const char *const rewrites[][2] = {
        {" \\\n ", ""}, {" ", "\n"}, {"\\\n", " "}, {"\\#", "#"}, {"$$", "$"},
    };
    AUTO_FREE char *rule = read_text(compilation, "mem/" DEPENDENCIES);
    for (size_t i = 0; rule && i < COUNT_OF(rewrites); i++) {
        AUTO_FREE char *before = rule;
        rule = must(text_replace(before, rewrites[i][0], rewrites[i][1]));
    }
    if (!rule)
        return NULL;
    AUTO_STRINGS paths = {0};
    for (char *rest = strchr(rule, '\n'); rest;) {
        const char *path = strsep(&rest, "\n");
        if (*path && !text_starts_with(path, VIEW_PREFIX))
            strings_add(&paths, path);
    }
    return cc_paths_pack(&paths);
}
