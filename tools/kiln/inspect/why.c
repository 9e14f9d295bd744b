/* kiln why: says what a request would find, and what keeps it from hitting. */
#include "client/base/process.h"
#include "client/cc/explain.h"
#include "tools/kiln/cli/spec_arguments.h"
#include "tools/kiln/inspect/inspect.h"

enum { MAX_HEADERS_NAMED = 10 };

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
    size_t headers = 0;
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const char *kind = json_get_string(json_array_get(differences, i), "kind");
        if (text_equals(kind, "header") && ++headers > MAX_HEADERS_NAMED)
            continue;
        const char *message = json_get_string(json_array_get(differences, i), "message");
        int64_t removed_ms = json_get_integer(json_array_get(differences, i), "departed_ms");
        if (removed_ms > 0)
            print_line("  - %s, %s ago", message, format_age(removed_ms).text);
        else
            print_line("  - %s", message);
    }
    if (headers > MAX_HEADERS_NAMED)
        print_line("  - and more headers, which --json lists: %zu", headers - MAX_HEADERS_NAMED);
}

static void print_rung(const json_t *rung, const char *arch)
{
    AUTO_FREE char *title = format_kernel(rung);
    const char *cache = json_get_string(rung, "cache");
    const char *key = json_get_string(rung, "key");
    print_line("%s for %s%s: %s%s%.12s", title, arch,
               json_get_boolean(rung, "shims") ? ", with shims" : "", cache, key ? ", key " : "",
               key ? key : "");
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

/* ---- A command of hipcc or clang ---- */

static void print_build(const json_t *report)
{
    const json_t *passes = json_object_get(report, "passes");
    const json_t *passed = json_object_get(report, "passed");
    for (size_t i = 0; i < json_array_size(passes); i++) {
        const json_t *pass = json_array_get(passes, i);
        print_rung(pass, json_get_string(pass, "arch"));
        command_warn_of_notice(json_get_string(pass, "notice"));
    }
    if (json_is_object(passed))
        print_line("the real compiler would run: %s: %s", json_get_string(passed, "reason"),
                   json_get_string(passed, "detail"));
    else if (json_array_size(passes) == 0)
        puts("the command only asks the compiler a question, so it has no passes");
}

/* Only hipcc knows what it would give clang, so the command is run, with the stand-in told to
 * explain it. See client/cc/explain.h. */
static int explain_build(char **words)
{
    command_client(); /* This reports a bad setting. */
    AUTO_STRINGS command = {0};
    AUTO_STRINGS variables = {0};
    STRINGS_ADD(&command, "/proc/self/exe", "cc");
    strings_add_array(&command, (const char *const *)words);
    strings_add(&variables, EXPLAIN_VARIABLE "=1");
    strings_add_array(&variables, (const char *const *)environ);
    AUTO_FREE char *text = process_read(&command, variables.items, EXPLAIN_FD, NULL);
    json_auto_t *report = text ? json_loads(text, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (!report)
        command_refuse("%s did not get as far as compiling anything", words[0]);
    command_print(report, print_build);
    return 0;
}

/* Returns the words after --, if they are a command and no spec comes before them. */
static char **find_build(char **argv)
{
    char **word = argv + 1;
    while (text_equals(*word, "--json"))
        word++;
    return text_equals(word[0], "--") && word[1] && word[1][0] != '-' ? word + 1 : NULL;
}

static int run(int argc, char **argv)
{
    if (find_build(argv))
        return explain_build(find_build(argv));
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
        "       kiln why [--json] -- COMPILER ARGUMENT...\n"
        "\n"
        "Looks the request up in the cache and KILN_BUNDLES, and compiles nothing. For a miss\n"
        "it finds the nearest entry and names what differs: a header, a define, an option, the\n"
        "toolchain, the target, or that the entry was evicted. It does not ask the remote.\n"
        "\n"
        "For a command of hipcc or clang++, it does so for the host's pass and each GPU's, or "
        "says\n"
        "why Kiln would leave the command to the real compiler.\n"
        "\n"
        "Example:\n"
        "  kiln why topk.cu --arch gfx942 -D K=512\n"
        "  kiln why -- hipcc -c topk.cu --offload-arch=gfx942\n",
    .run = run,
};
