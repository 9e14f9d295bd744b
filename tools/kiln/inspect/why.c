/* kiln why: says what a request would find, and what keeps it from hitting. */
#include "tools/kiln/cli/spec_arguments.h"
#include "tools/kiln/inspect/inspect.h"

static void print_nearest(const json_t *nearest)
{
    AUTO_FREE char *title = format_kernel(nearest);
    const char *bundle = json_get_string(nearest, "bundle");
    print_line("  nearest: %.12s, %s for %s%s%s", json_get_string(nearest, "key"), title,
               json_get_string(nearest, "arch"), bundle ? ", in " : "", bundle ? bundle : "");
}

static void print_miss(const json_t *rung)
{
    const json_t *differences = json_object_get(rung, "differences");
    if (json_is_object(json_object_get(rung, "nearest")))
        print_nearest(json_object_get(rung, "nearest"));
    else if (json_array_size(differences) == 0)
        puts("  nothing like it is cached");
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const char *message = json_get_string(json_array_get(differences, i), "message");
        int64_t removed_ms = json_get_integer(json_array_get(differences, i), "departed_ms");
        if (removed_ms > 0)
            print_line("  - %s, %s ago", message, format_age(removed_ms).text);
        else
            print_line("  - %s", message);
    }
}

static void print_rung(const json_t *rung, const char *arch)
{
    AUTO_FREE char *title = format_kernel(rung);
    const char *cache = json_get_string(rung, "cache");
    const char *key = json_get_string(rung, "key");
    print_line("%s for %s: %s%s%.12s", title, arch, cache, key ? ", key " : "", key ? key : "");
    if (text_equals(cache, "miss"))
        print_miss(rung);
    if (json_is_object(json_object_get(rung, "reason"))) {
        struct kiln_error reason;
        error_from_json(&reason, json_object_get(rung, "reason"));
        print_line("  does not serve: %s: %s", kiln_class_name(reason.kind), reason.message);
    }
}

static void print_answer(const json_t *answer)
{
    const json_t *rungs = json_object_get(answer, "rungs");
    for (size_t i = 0; i < json_array_size(rungs); i++)
        print_rung(json_array_get(rungs, i), json_get_string(answer, "arch"));
    if (json_array_size(rungs) == 0)
        puts("cpu's code is built in, so nothing is looked up");
    if (json_get_string(answer, "notice"))
        print_line("note: %s", json_get_string(answer, "notice"));
}

static int run(int argc, char **argv)
{
    AUTO_SPEC_ARGUMENTS line = spec_arguments_parse(argc, argv);
    json_t *request = json_pack("{s:s, s:O, s:o*}", "command", "why", "spec", line.spec, "folder",
                                text_to_json(line.folder));
    return command_send_and_print(request, print_answer);
}

const struct command command_why = {
    .name = "why",
    .summary = "Explain why a request would miss",
    .help =
        "Usage: kiln why ARGUMENTS-AS-FOR-COMPILE [--json]\n"
        "\n"
        "Looks the request up in the cache and KILN_BUNDLES, and compiles nothing. For a miss\n"
        "it finds the nearest entry and names what differs: a header, a define, an option, the\n"
        "toolchain, the target, or that the entry was evicted. It does not ask the remote.\n"
        "\n"
        "Example:\n"
        "  kiln why topk.cu --arch gfx942 -D K=512\n",
    .run = run,
};
