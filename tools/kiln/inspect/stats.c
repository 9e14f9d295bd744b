/* kiln stats: what the cache holds, and what the daemon has done. */
#include "client/base/base.h"
#include "client/connection/client.h"
#include "client/protocol/pass_counts.h"
#include "tools/kiln/cli/remote_rows.h"
#include "tools/kiln/cli/table.h"
#include "tools/kiln/cli/words.h"
#include "tools/kiln/inspect/browse.h"
#include "tools/kiln/inspect/prometheus.h"

/* With no daemon, its counters are 0. */
static json_t *read_file(const char *bundle, struct kiln_error *error)
{
    struct readers readers;
    bool read = browse_open_one(&readers, bundle, error);
    struct store_totals totals = {0};
    if (readers.count > 0) {
        totals = store_totals(readers.items[0].sql);
        read = sql_check(readers.items[0].sql, error);
    }
    readers_clear(&readers);
    if (!read)
        return NULL;
    return json_pack("{s:i, s:i, s:i, s:i, s:i, s:I, s:I, s:I}", "pid", 0, "requests", 0, "hits", 0,
                     "compiles", 0, "fallbacks", 0, "entries", (json_int_t)totals.entries, "pchs",
                     (json_int_t)totals.pchs, "bytes", (json_int_t)totals.bytes);
}

static json_t *gather(const char *bundle, struct kiln_error *error)
{
    bool asks = !bundle && (client_settings(command_client())->autostart || command_daemon_runs());
    json_t *stats = asks ? command_ask("stats", error) : read_file(bundle, error);
    if (!asks && !bundle)
        json_object_set_new(stats, "hiprtc",
                            pass_counts_read(client_settings(command_client())->cache_folder));
    json_auto_t *blocks = bundle ? NULL : browse_blocks(NULL);
    if (blocks)
        json_object_set_new(stats, "blocks",
                            json_integer((json_int_t)json_array_size(blocks_all(blocks))));
    return stats;
}

static void add_count(struct table *table, const char *label, const json_t *stats,
                      const char *field)
{
    if (!json_object_get(stats, field))
        return;
    table_add(table, "%s", label);
    table_add(table, "%" PRId64, json_get_integer(stats, field));
}

static void add_parts(struct table *table, json_t *parts)
{
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach (parts, name, count) {
        if (json_integer_value(count) == 0)
            continue;
        table_add(table, "  %s", name);
        table_add(table, "%" PRId64, (int64_t)json_integer_value(count));
    }
}

static void add_activity(struct table *table, const json_t *stats)
{
    add_count(table, "daemon's pid", stats, "pid");
    table_add_pair(table, "up for", words_for_duration(json_get_integer(stats, "uptime_ms")).text);
    add_count(table, "requests", stats, "requests");
    add_count(table, "hits", stats, "hits");
    add_parts(table, json_object_get(stats, "hits_by_tier"));
    table_add(table, "hit rate");
    table_add(table, "%.1f%%", 100 * json_number_value(json_object_get(stats, "hit_rate")));
    add_count(table, "joined a compile", stats, "joined");
    add_count(table, "fallbacks", stats, "fallbacks");
    add_parts(table, json_object_get(stats, "fallbacks_by_class"));
    add_count(table, "errors", stats, "errors");
    add_parts(table, json_object_get(stats, "errors_by_class"));
    add_count(table, "compiles", stats, "compiles");
    table_add_pair(table, "time compiling",
                   words_for_duration(json_get_integer(stats, "compile_ms")).text);
    table_add_pair(table, "time saved",
                   words_for_duration(json_get_integer(stats, "saved_ms")).text);
    add_count(table, "workers", stats, "workers");
    add_count(table, "queued", stats, "queued");
}

static void add_drop_in(struct table *table, const json_t *counts)
{
    if (json_get_integer(counts, "served") + json_get_integer(counts, "passed") == 0)
        return;
    add_count(table, "hipRTC calls served", counts, "served");
    add_count(table, "  from the cache", counts, "hits");
    add_count(table, "hipRTC calls passed on", counts, "passed");
    add_parts(table, json_object_get(counts, "passed_by_reason"));
}

static void print_last_passed(const char *detail)
{
    AUTO_FREE char *line = must_format("\nLast passed on to the real hipRTC: %s\n", detail);
    text_print(stdout, line);
}

static void print_compiling(const json_t *jobs)
{
    struct table *table =
        table_new((const char *const[]){"COMPILING", "VARIANT", "TARGET", ">FOR", NULL});
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        table_add(table, "%s", json_get_string(job, "name"));
        table_add(table, "%s", json_get_string(job, "variant"));
        table_add(table, "%s", json_get_string(job, "arch"));
        table_add(table, "%s", words_for_duration(json_get_integer(job, "elapsed_ms")).text);
    }
    putchar('\n');
    table_finish(table);
}

static void print_remote(const json_t *stats)
{
    struct table *table = table_new((const char *const[]){"", "", NULL});
    remote_rows_add(table, stats);
    putchar('\n');
    table_finish(table);
}

static void print_stats(const json_t *stats)
{
    struct table *table = table_new((const char *const[]){"", ">", NULL});
    if (json_get_integer(stats, "pid") != 0)
        add_activity(table, stats);
    const json_t *drop_in = json_object_get(stats, "hiprtc");
    add_drop_in(table, drop_in);
    add_count(table, "entries", stats, "entries");
    add_count(table, "precompiled headers", stats, "pchs");
    add_count(table, "blocks", stats, "blocks");
    table_add_pair(table, "size", words_for_bytes(json_get_integer(stats, "bytes")).text);
    if (json_object_get(stats, "max_bytes"))
        table_add_pair(table, "size limit",
                       words_for_bytes(json_get_integer(stats, "max_bytes")).text);
    table_finish(table);
    if (json_is_object(json_object_get(stats, "remote")))
        print_remote(stats);
    if (json_get_string(drop_in, "last_passed"))
        print_last_passed(json_get_string(drop_in, "last_passed"));
    if (json_array_size(json_object_get(stats, "compiling")) > 0)
        print_compiling(json_object_get(stats, "compiling"));
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"prometheus", no_argument, NULL, 'p'},
        {"bundle", required_argument, NULL, 'b'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    const char *bundle = NULL;
    void (*print)(const json_t *) = print_stats;
    for (int letter; (letter = command_next_option(argc, argv, "", options)) != -1;) {
        bundle = letter == 'b' ? optarg : bundle;
        print = letter == 'p' ? prometheus_print : print;
    }
    if (optind < argc)
        return command_usage_error("unexpected '%s'", argv[optind]);
    if (command_wants_json() && print == prometheus_print)
        return command_usage_error("give --json or --prometheus, not both");
    struct kiln_error error;
    json_auto_t *stats = gather(bundle, &error);
    if (!stats)
        return command_fail(&error);
    (command_wants_json() ? command_print_json : print)(stats);
    return 0;
}

const struct command command_stats = {
    .name = "stats",
    .summary = "Show hits, compiles, fallbacks and the cache's size",
    .help = "Usage: kiln stats [--bundle FILE] [--json | --prometheus]\n"
            "\n"
            "Shows what the cache holds, what the daemon has done since it started, and what it\n"
            "is compiling. With no daemon and KILN_AUTOSTART=0, it shows only the first.\n"
            "\n"
            "  --prometheus   Print metrics in Prometheus's text format\n"
            "  --bundle FILE  Show what this bundle holds\n"
            "\n"
            "Example:\n"
            "  kiln stats --prometheus > kiln.prom\n",
    .run = run,
};
