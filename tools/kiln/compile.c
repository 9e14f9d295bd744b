/* kiln compile: sends one spec to the daemon, prints its result, and writes its object. */
#include "client/connection/client.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/cli/spec_arguments.h"

static void print_kernels(const json_t *kernels)
{
    static const char *const figures[] = {"vgprs", "sgprs", "lds_bytes", "scratch_bytes",
                                          "wave_size"};
    struct table *table = TABLE_NEW("  KERNEL", ">VGPRS", ">SGPRS", ">LDS", ">SCRATCH", ">WAVE");
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const json_t *kernel = json_array_get(kernels, i);
        table_add(table, "  %s", json_get_string(kernel, "name"));
        for (size_t figure = 0; figure < COUNT_OF(figures); figure++)
            table_add(table, "%d", (int)json_get_integer(kernel, figures[figure]));
    }
    table_finish(table);
}

static void print_summary(const json_t *spec, const json_t *fields)
{
    const char *name = json_get_string(spec, "template");
    name = name ? name : json_get_string(spec, "file");
    const char *cache = json_get_string(fields, "cache");
    const char *key = json_get_string(fields, "key");
    AUTO_FREE char *line = must_format("%s: %s (%s) for %s: %s", json_get_string(fields, "status"),
                                       name ? name : "source", json_get_string(fields, "variant"),
                                       json_get_string(fields, "arch"), cache);
    text_print(stdout, line);
    int compile_ms = (int)json_get_integer(fields, "compile_ms");
    if (text_equals(cache, "miss") && compile_ms > 0)
        printf(", compiled in %d ms", compile_ms);
    if (!key) {
        putchar('\n');
        return;
    }
    printf(", key %.12s\n", key);
    print_kernels(json_object_get(fields, "kernels"));
    size_t translated = json_array_size(json_object_get(fields, "ptx"));
    if (translated > 0)
        printf("  PTX instructions translated: %zu; 'kiln show %.12s' lists them\n", translated,
               key);
}

/* A regular file is replaced at once. A device, a pipe or a link is written to where it is. */
static void write_object(const char *path, const struct kiln_result *result)
{
    size_t size = 0;
    const void *code = kiln_result_code(result, &size);
    if (!code)
        command_refuse("cpu has no object to write; drop -o");
    struct stat status;
    bool is_special = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
    struct kiln_error error;
    command_require((is_special ? file_write : file_replace)(path, code, size, &error), &error);
}

static int report(const struct spec_arguments *line, struct kiln_result *result)
{
    const json_t *fields = result_fields(result);
    enum kiln_status status = kiln_result_status(result);
    if (status != KILN_ERROR && line->output)
        write_object(line->output, result);

    const char *log = json_get_string(fields, "log");
    if (command_wants_json())
        command_print_json(fields);
    else if (log && status != KILN_FALLBACK)
        text_print(stderr, log);
    if (!command_wants_json() && status != KILN_ERROR)
        print_summary(line->spec, fields);
    command_warn_of_notice(json_get_string(fields, "notice"));
    struct kiln_error reason;
    if (kiln_result_reason(result, &reason))
        command_report(status == KILN_ERROR ? "error" : "warning: fell back", &reason);
    return status == KILN_ERROR ? failure_class(reason.kind)->exit_code : 0;
}

static int run(int argc, char **argv)
{
    AUTO_SPEC_ARGUMENTS line = spec_arguments_parse(argc, argv);
    AUTO_FREE char *spec = must(json_dumps(line.spec, JSON_COMPACT));
    struct wire_frame request = client_spec_frame(spec, line.folder);
    struct kiln_error error;
    struct kiln_result *result = client_ask(command_client(), &request, &error);
    int code = result ? report(&line, result) : command_fail(&error);
    kiln_result_free(result);
    return code;
}

const struct command command_compile = {
    .name = "compile",
    .summary = "Get a kernel's code object, from the cache or the compiler",
    .help =
        "Usage: kiln compile TEMPLATE [name=value...] | FILE | --spec FILE\n"
        "                    --arch TARGET | --device DEVICE  [OPTION...] [-- FLAG...]\n"
        "\n"
        "  --arch TARGET        Such as gfx942 or gfx942:sramecc+:xnack-\n"
        "  --device DEVICE      Read the target from hip:N or cuda:N\n"
        "  --spec FILE          A spec in JSON, or - for standard input; options add to it\n"
        "  -o, --output FILE    Write the code object\n"
        "  --json               Print the whole result\n"
        "  --kernel NAME        A kernel that the object must hold\n"
        "  --no-fallback        Fail rather than serve a lower rung\n"
        "  --timeout SECONDS    Give up on a compile after this long (600)\n"
        "  --wait MILLISECONDS  Serve the last rung if the compile takes longer; it goes on\n"
        "  --ptx MODE           Inline PTX on AMD: exact (the default), approximate or refuse\n"
        "\n"
        "For a template:\n"
        "  --variant NAME       Start from this variant\n"
        "  --exact              Use only variants that match the reference bit for bit\n"
        "\n"
        "For a file:\n"
        "  -D NAME[=VALUE]      Define a macro, or several as nvcc does: -DA=1,B=2\n"
        "  -I FOLDER            Search it for headers; commas part several\n"
        "  --name EXPRESSION    Instantiate a kernel or keep a variable: 'fill<float>', '&limit'\n"
        "  --dialect cuda|hip   What the source expects; by default its name decides\n"
        "  --cuda-arch NUMBER   The value of __CUDA_ARCH__\n"
        "  --fallback FILE      Serve this source if the first does not compile\n"
        "  -- FLAG...           Options of nvcc or clang, such as -arch=sm_90 or -ffast-math\n"
        "\n"
        "Exits with 0 if there is usable code, 1 if the kernel is not available, 2 for a\n"
        "mistake in the request, and 3 for a fault of the machine.\n"
        "\n"
        "Example:\n"
        "  kiln compile group_norm dtype=f16 --arch gfx942 -o group_norm.co\n",
    .run = run,
};
