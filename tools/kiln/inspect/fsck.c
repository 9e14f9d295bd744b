/* kiln fsck: read all of the cache or a bundle for damage. */
#include "cache/store/check.h"
#include "client/base/base.h"
#include "tools/kiln/cli/words.h"
#include "tools/kiln/inspect/browse.h"

#include "cache/store/schema.h"

static void add_problem(struct check *check, const char *kind, const struct kiln_error *error)
{
    json_array_append_new(check->problems, json_pack("{s:s, s:n, s:o}", "kind", kind, "key",
                                                     "message", text_to_json(error->message)));
}

static struct check examine(const char *bundle)
{
    struct readers readers;
    struct kiln_error error;
    AUTO_FREE char *pch_folder =
        bundle ? NULL : must_format("%s/" STORE_PARTS_FOLDER, browse_cache_folder());
    bool opened = browse_open_one(&readers, bundle, &error);
    struct check check = readers.count > 0 ? check_run(readers.items[0].sql, pch_folder)
                                           : (struct check){.problems = json_array()};
    readers_clear(&readers);
    if (!opened)
        add_problem(&check, "database", &error);
    json_auto_t *blocks = bundle ? json_null() : browse_blocks(&error);
    if (!blocks)
        add_problem(&check, "blocks", &error);
    return check;
}

static void print_problems(const char *label, const json_t *problems)
{
    for (size_t i = 0; i < json_array_size(problems); i++) {
        const json_t *problem = json_array_get(problems, i);
        const char *key = json_get_string(problem, "key");
        words_print_line("%s: %.12s: %s", label, key ? key : json_get_string(problem, "kind"),
                         json_get_string(problem, "message"));
    }
}

static void print_report(const json_t *report)
{
    const json_t *problems = json_object_get(report, "problems");
    print_problems("repaired", json_object_get(report, "repaired"));
    print_problems("problem", problems);
    words_print_line("%s: entries read: %" PRId64 "; problems: %zu",
                     json_get_string(report, "path"), json_get_integer(report, "entries"),
                     json_array_size(problems));
}

static json_t *list_gone(const json_t *before, const json_t *after)
{
    json_t *gone = json_array();
    for (size_t i = 0; i < json_array_size(before); i++) {
        bool stays = false;
        for (size_t j = 0; j < json_array_size(after) && !stays; j++)
            stays = json_equal(json_array_get(before, i), json_array_get(after, j));
        if (!stays)
            json_array_append(gone, json_array_get(before, i));
    }
    return gone;
}

/* What counts as repaired is what a second reading no longer finds. */
static json_t *repair(struct check *check)
{
    struct kiln_error error;
    json_auto_t *answer = command_ask("repair", &error);
    if (!answer)
        command_report("error", &error);
    if (json_get_boolean(answer, "set_aside"))
        fputs("kiln: warning: the store is set aside as cache.db.damaged, and starts empty\n",
              stderr);
    struct check after = examine(NULL);
    json_t *repaired = list_gone(check->problems, after.problems);
    check_clear(check);
    *check = after;
    return repaired;
}

static int check_and_report(const char *bundle, bool repairs)
{
    struct check check = examine(bundle);
    json_t *repaired = repairs && json_array_size(check.problems) ? repair(&check) : json_array();
    json_auto_t *report = json_pack(
        "{s:o, s:I, s:O, s:o}", "path", text_to_json(bundle ? bundle : browse_cache_folder()),
        "entries", (json_int_t)check.entries, "problems", check.problems, "repaired", repaired);
    (command_wants_json() ? command_print_json : print_report)(report);
    bool is_sound = json_array_size(check.problems) == 0;
    check_clear(&check);
    if (is_sound)
        return 0;
    struct kiln_error error;
    const char *advice = repairs ? "some damage remains" : "run 'kiln fsck --repair'";
    error_set(&error, KILN_IO_ERROR, "%s", bundle ? "copy or build the bundle again" : advice);
    command_report("error", &error);
    return failure_class(error.kind)->exit_code;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"repair", no_argument, NULL, 'r'},
        {"bundle", required_argument, NULL, 'b'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    const char *bundle = NULL;
    bool repairs = false;
    for (int letter; (letter = command_next_option(argc, argv, "", options)) != -1;) {
        bundle = letter == 'b' ? optarg : bundle;
        repairs |= letter == 'r';
    }
    if (optind < argc)
        return command_usage_error("unexpected '%s'", argv[optind]);
    if (bundle && repairs)
        return command_usage_error("a bundle is never written to, so it cannot be repaired");
    return check_and_report(bundle, repairs);
}

const struct command command_fsck = {
    .name = "fsck",
    .summary = "Check the cache or a bundle for damage",
    .help =
        "Usage: kiln fsck [--repair | --bundle FILE] [--json]\n"
        "\n"
        "Checks SQLite's pages, every entry and precompiled header against its digest, and the\n"
        "list of blocks. Exits with 0 if all is sound, and with 3 if not.\n"
        "\n"
        "  --repair       Have the daemon remove what is damaged\n"
        "  --bundle FILE  Check this bundle instead of the cache\n"
        "\n"
        "Example:\n"
        "  kiln fsck --repair\n",
    .run = run,
};
