/* kiln gc: makes the cache smaller. */
#include "tools/kiln/inspect/inspect.h"

static void print_outcome(const json_t *answer)
{
    bool dry_run = json_get_boolean(answer, "dry_run");
    printf("%s %s (entries: %" PRId64 ", precompiled headers: %" PRId64
           "), and orphaned files: %" PRId64 "\n",
           dry_run ? "would remove" : "removed",
           format_bytes(json_get_integer(answer, "removed_bytes")).text,
           json_get_integer(answer, "removed_entries"), json_get_integer(answer, "removed_pchs"),
           json_get_integer(answer, "removed_orphans"));
    printf("the cache holds %s (entries: %" PRId64 "), in %s of files\n",
           format_bytes(json_get_integer(answer, "bytes")).text,
           json_get_integer(answer, "entries"),
           format_bytes(json_get_integer(answer, "disk_bytes")).text);
}

static int run(int argc, char **argv)
{
    const char *size = NULL;
    const char *age = NULL;
    bool dry_run = false;
    const struct flag flags[] = {{"max-size", .value = &size},
                                 {"older-than", .value = &age},
                                 {"dry-run", .is_given = &dry_run},
                                 {0}};
    command_refuse_operands(command_parse(argc, argv, flags));

    json_t *request = json_pack("{s:s, s:b}", "command", "gc", "dry_run", dry_run);
    uint64_t bytes = 0;
    if (size && !text_to_bytes(size, &bytes))
        command_refuse("--max-size is '%s'; expected a size such as 10G", size);
    if (size)
        json_object_set_new(request, "max_bytes", json_integer((json_int_t)bytes));
    if (age)
        json_object_set_new(request, "older_than_ms",
                            json_integer(inspect_parse_age("--older-than", age)));
    return command_send_and_print(request, print_outcome);
}

const struct command command_gc = {
    .name = "gc",
    .summary = "Evict by size or age, and give disk space back",
    .help = "Usage: kiln gc [--max-size SIZE] [--older-than TIME] [--dry-run] [--json]\n"
            "\n"
            "Evicts precompiled headers, then the least recently used kernels. Removes files\n"
            "that have no entry, and shrinks the store, even on a full disk. Blocks stay.\n"
            "\n"
            "  --max-size SIZE    Until the rest fits, such as 2G (KILN_MAX_SIZE); 0 empties it\n"
            "  --older-than TIME  All that were not used for this long, such as 30d\n"
            "  --dry-run          Only say what would go\n"
            "\n"
            "Example:\n"
            "  kiln gc --older-than 30d --max-size 2G\n",
    .run = run,
};
