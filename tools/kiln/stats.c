/* kiln stats: what the cache holds, and what the daemon has done. */
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "tools/kiln/command.h"
#include "tools/kiln/table.h"

#include <inttypes.h>

static void print_stats(const json_t *stats)
{
    static const char *const counts[] = {"pid",      "requests",  "hits",
                                         "compiles", "fallbacks", "entries"};
    struct table *table = table_new((const char *const[]){"", ">", NULL});
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        table_add(table, "%s", counts[i]);
        table_add(table, "%" PRId64, json_get_integer(stats, counts[i]));
    }
    table_add(table, "size");
    table_add_bytes(table, json_get_integer(stats, "bytes"));
    table_finish(table);
}

static int run(int argc, char **argv)
{
    command_parse_json_option(argc, argv);
    if (optind < argc)
        return command_usage_error("unexpected '%s'", argv[optind]);
    struct kiln_error error;
    json_auto_t *stats = command_ask("stats", &error);
    if (!stats)
        return command_fail(&error);
    (command_wants_json() ? command_print_json : print_stats)(stats);
    return 0;
}

const struct command command_stats = {
    .name = "stats",
    .summary = "Show hits, compiles, fallbacks and the cache's size",
    .help = "Usage: kiln stats [--json]\n"
            "\n"
            "Shows what the cache holds, and what the daemon has done since it started.\n"
            "\n"
            "Example:\n"
            "  kiln stats --json\n",
    .run = run,
};
