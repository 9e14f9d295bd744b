/* kiln fsck: reads all of the cache or a bundle, and reports any damage. */
#include "cache/store/check.h"
#include "tools/kiln/inspect/inspect.h"

static struct check examine(const char *bundle)
{
    AUTO_FREE char *parts_folder =
        bundle ? NULL : must_format("%s/" STORE_PARTS_FOLDER, inspect_cache_folder());
    AUTO_READERS readers = {0};
    struct check check = {0};
    struct kiln_error error;
    if (inspect_open_one(&readers, bundle, &error))
        check = check_run(readers.items[0].sql, parts_folder);
    else
        problem_list_add(&check.problems, "database", NULL, error.message);
    AUTO_BLOCK_LIST *blocks = bundle ? NULL : inspect_try_load_blocks(&error);
    if (!bundle && !blocks)
        problem_list_add(&check.problems, "blocks", NULL, error.message);
    return check;
}

static bool is_among(const struct problem *problem, const struct problem_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (text_equals(list->items[i].key, problem->key) &&
            text_equals(list->items[i].message, problem->message))
            return true;
    }
    return false;
}

/* Has the daemon repair the store, and checks again. A problem that has gone counts as repaired. */
static void repair(struct check *check, struct problem_list *repaired)
{
    struct kiln_error error;
    json_auto_t *answer = command_ask("repair", &error);
    struct problem_list before = check->problems;
    *check = examine(NULL);
    for (size_t i = 0; i < before.count; i++) {
        const struct problem *problem = &before.items[i];
        if (!is_among(problem, &check->problems))
            problem_list_add(repaired, problem->kind, problem->key, problem->message);
    }
    codec_clear(&problem_list_codec, &before);
    if (!answer)
        problem_list_add(&check->problems, "repair", NULL, error.message);
    if (json_get_string(answer, "salvage"))
        problem_list_add(repaired, "salvage", NULL, json_get_string(answer, "salvage"));
}

static bool has_damaged_copy(void)
{
    AUTO_FREE char *path =
        must_format("%s/" STORE_FILE STORE_DAMAGED_SUFFIX, inspect_cache_folder());
    return file_is_regular(path);
}

static void print_problems(const char *label, const struct problem_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct problem *problem = &list->items[i];
        print_line("%s: %.12s: %s", label, problem->key ? problem->key : problem->kind,
                   problem->message);
    }
}

static void print_report(const char *path, const struct check *check,
                         const struct problem_list *repaired)
{
    if (command_wants_json()) {
        json_auto_t *report = json_pack("{s:o, s:I, s:o, s:o}", "path", text_to_json(path),
                                        "entries", (json_int_t)check->entries, "problems",
                                        codec_write(&problem_list_codec, &check->problems),
                                        "repaired", codec_write(&problem_list_codec, repaired));
        command_print_json(report);
        return;
    }
    print_problems("repaired", repaired);
    print_problems("problem", &check->problems);
    print_line("%s: entries read: %" PRId64 "; problems: %zu", path, check->entries,
               check->problems.count);
}

static int run(int argc, char **argv)
{
    const char *bundle = NULL;
    bool repairs = false;
    const struct flag flags[] = {
        {"repair", .is_given = &repairs}, {"bundle", .value = &bundle}, {0}};
    command_refuse_operands(command_parse(argc, argv, flags));
    if (bundle && repairs)
        return command_usage_error("a bundle is never written to, so it cannot be repaired");

    struct check check = examine(bundle);
    struct problem_list repaired = {0};
    if (repairs && (check.problems.count > 0 || has_damaged_copy()))
        repair(&check, &repaired);
    print_report(bundle ? bundle : inspect_cache_folder(), &check, &repaired);
    bool is_sound = check.problems.count == 0;
    codec_clear(&problem_list_codec, &check.problems);
    codec_clear(&problem_list_codec, &repaired);
    if (is_sound)
        return 0;

    struct kiln_error error;
    const char *advice = repairs ? "some damage remains" : "run 'kiln fsck --repair'";
    error_set(&error, KILN_IO_ERROR, "%s", bundle ? "copy or build the bundle again" : advice);
    return command_report("error", &error);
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
        "  --repair       Have the daemon remove what is damaged, and keep all else\n"
        "  --bundle FILE  Check this bundle instead of the cache\n"
        "\n"
        "Example:\n"
        "  kiln fsck --repair\n",
    .run = run,
};
