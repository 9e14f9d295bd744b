/* kiln stats: prints what the cache holds, and what the daemon has done. */
#include "client/connection/client.h"
#include "client/protocol/pass_counts.h"
#include "tools/kiln/inspect/inspect.h"

/* One field of the statistics. A field that ends with _ms is a time, and with "bytes" a size. */
struct figure {
    const char *field;  /* NULL ends a table. */
    const char *label;  /* The name for people, or NULL to leave the field out of the table. */
    const char *metric; /* The name for Prometheus, or NULL. A counter's ends with _total. */
    const char *help;
    const char *split_by; /* If the field is an object of counts, this is what their names are. */
};

static const struct figure daemon_figures[] = {
    {"pid", .label = "daemon's pid"},
    {"uptime_ms", "up for", "kiln_uptime_seconds", .help = "Time since the daemon started."},
    {"requests", "requests", "kiln_requests_total", .help = "Specs answered."},
    {"hits", .label = "hits"},
    {"hits_by_tier", NULL, "kiln_hits_total", "Specs answered with no compile.", "tier"},
    {"hit_rate", .label = "hit rate"},
    {"joined", "joined a compile", "kiln_joined_total",
     .help = "Specs that shared another's compile."},
    {"fallbacks", .label = "fallbacks"},
    {"fallbacks_by_class", NULL, "kiln_fallbacks_total", "Specs served by a lower rung.", "class"},
    {"errors", .label = "errors"},
    {"errors_by_class", NULL, "kiln_errors_total", "Specs answered with an error.", "class"},
    {"compiles", "compiles", "kiln_compiles_total", .help = "Compiles, failed ones included."},
    {"compile_ms", "time compiling", "kiln_compile_seconds_total",
     .help = "Time spent in those compiles."},
    {"saved_ms", "time saved", "kiln_saved_seconds_total",
     .help = "Compile time that requests were spared."},
    {"workers", "workers", "kiln_workers", .help = "Compiler processes."},
    {"queued", "queued", "kiln_queued", .help = "Jobs that wait for a worker."},
    {0},
};

static const struct figure drop_in_figures[] = {
    {"served", "hipRTC calls served", "kiln_hiprtc_served_total",
     .help = "Compiles that the drop-in hipRTC served."},
    {"hits", .label = "  from the cache"},
    {"passed", .label = "hipRTC calls passed on"},
    {"passed_by_reason", NULL, "kiln_hiprtc_passed_total", "Calls left to the real hipRTC.",
     "reason"},
    {0},
};

static const struct figure cc_figures[] = {
    {"served", "hipcc commands served", "kiln_cc_served_total",
     .help = "Compiles and probes that the stand-in for clang served."},
    {"hits", "  from the cache", "kiln_cc_hits_total", .help = "Those that needed no compile."},
    {"passed", .label = "hipcc commands passed on"},
    {"passed_by_reason", NULL, "kiln_cc_passed_total", "Commands left to the real compiler.",
     "reason"},
    {0},
};

/* Each stand-in for another tool has an object of its own among the statistics. */
static const struct stand_in {
    const char *field;
    const char *real_tool;
    const struct figure *figures;
} stand_ins[] = {{"hiprtc", "hipRTC", drop_in_figures}, {"cc", "compiler", cc_figures}};

static const struct figure store_figures[] = {
    {"entries", "entries", "kiln_entries", .help = "Objects and failures in the store."},
    {"pchs", "precompiled headers", "kiln_precompiled_headers",
     .help = "Precompiled headers in the store."},
    {"blocks", "blocks", "kiln_blocks", .help = "Blocked kernels."},
    {"bytes", "size", "kiln_size_bytes", .help = "What the store holds."},
    {"max_bytes", "size limit", "kiln_max_size_bytes", .help = "The store's limit."},
    {0},
};

/* For people, the remote is shown by table_add_remote(). */
static const struct figure remote_figures[] = {
    {"round_trips", NULL, "kiln_remote_round_trips_total", .help = "Calls to the remote."},
    {"failures", NULL, "kiln_remote_failures_total", .help = "Those that failed."},
    {"refused", NULL, "kiln_remote_refused_total",
     .help = "Values that were damaged or not signed."},
    {"writes", NULL, "kiln_remote_writes_total", .help = "Entries sent to the remote."},
    {"lost_writes", NULL, "kiln_remote_lost_writes_total",
     .help = "Entries that could not be sent."},
    {0},
};

/* ---- Text for people ---- */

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

static void add_figures(struct table *table, const struct figure *figure, const json_t *fields)
{
    for (; figure->field; figure++) {
        json_t *value = json_object_get(fields, figure->field);
        if (figure->split_by)
            add_parts(table, value);
        if (!value || !figure->label)
            continue;
        table_add(table, "%s", figure->label);
        if (text_ends_with(figure->field, "_ms"))
            table_add(table, "%s", format_duration(json_integer_value(value)).text);
        else if (text_ends_with(figure->field, "bytes"))
            table_add(table, "%s", format_bytes(json_integer_value(value)).text);
        else if (text_ends_with(figure->field, "_rate"))
            table_add(table, "%.1f%%", 100 * json_number_value(value));
        else
            table_add(table, "%" PRId64, (int64_t)json_integer_value(value));
    }
}

static void print_compiling(const json_t *jobs)
{
    struct table *table = TABLE_NEW("COMPILING", "VARIANT", "TARGET", ">FOR");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        table_add(table, "%s", json_get_string(job, "name"));
        table_add(table, "%s", json_get_string(job, "variant"));
        table_add(table, "%s", json_get_string(job, "arch"));
        table_add(table, "%s", format_duration(json_get_integer(job, "elapsed_ms")).text);
    }
    putchar('\n');
    table_finish(table);
}

static void print_last_passed(const struct stand_in *stand_in, const json_t *stats)
{
    const char *detail = json_get_string(json_object_get(stats, stand_in->field), "last_passed");
    if (!detail)
        return;
    printf("\nLast passed on to the real %s: ", stand_in->real_tool);
    text_print(stdout, detail);
    putchar('\n');
}

static void print_stats(const json_t *stats)
{
    struct table *table = TABLE_NEW("", ">");
    if (json_get_integer(stats, "pid") != 0)
        add_figures(table, daemon_figures, stats);
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++) {
        const json_t *counts = json_object_get(stats, stand_ins[i].field);
        if (json_get_integer(counts, "served") + json_get_integer(counts, "passed") > 0)
            add_figures(table, stand_ins[i].figures, counts);
    }
    add_figures(table, store_figures, stats);
    table_finish(table);
    if (json_is_object(json_object_get(stats, "remote"))) {
        putchar('\n');
        table = TABLE_NEW("", "");
        table_add_remote(table, stats);
        table_finish(table);
    }
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
        print_last_passed(&stand_ins[i], stats);
    if (json_array_size(json_object_get(stats, "compiling")) > 0)
        print_compiling(json_object_get(stats, "compiling"));
}

/* ---- Prometheus's text format ---- */

static void print_head(const char *name, const char *help)
{
    printf("# HELP %s %s\n# TYPE %s %s\n", name, help, name,
           text_ends_with(name, "_total") ? "counter" : "gauge");
}

/* Escapes a label's value. The format has only three escapes, so other controls become '?'. */
static char *quote(const char *text)
{
    struct buffer quoted = {0};
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++) {
        bool is_c1_control = c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f;
        c += is_c1_control;
        if (*c == '\\' || *c == '"' || *c == '\n')
            buffer_printf(&quoted, "\\%c", *c == '\n' ? 'n' : *c);
        else
            buffer_printf(&quoted, "%c", is_c1_control || *c < ' ' || *c == 0x7f ? '?' : *c);
    }
    return buffer_finish(&quoted);
}

static void print_metrics(const struct figure *figure, const json_t *fields)
{
    for (; figure->field; figure++) {
        json_t *value = json_object_get(fields, figure->field);
        if (!figure->metric || !value || json_is_null(value))
            continue;
        print_head(figure->metric, figure->help);
        if (text_ends_with(figure->field, "_ms"))
            printf("%s %.3f\n", figure->metric, json_number_value(value) / 1000);
        else if (!figure->split_by)
            printf("%s %" PRId64 "\n", figure->metric, (int64_t)json_integer_value(value));
        const char *name = NULL;
        json_t *count = NULL;
        json_object_foreach (value, name, count) {
            AUTO_FREE char *quoted = quote(name);
            printf("%s{%s=\"%s\"} %" PRId64 "\n", figure->metric, figure->split_by, quoted,
                   (int64_t)json_integer_value(count));
        }
    }
}

/* A series may appear only once, so compiles that have the same labels are counted together. */
static void print_compiling_metric(const json_t *jobs)
{
    json_auto_t *counts = json_object();
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        AUTO_FREE char *name = quote(json_get_string(json_array_get(jobs, i), "name"));
        AUTO_FREE char *arch = quote(json_get_string(json_array_get(jobs, i), "arch"));
        AUTO_FREE char *labels = must_format("name=\"%s\",arch=\"%s\"", name, arch);
        json_object_set_new(counts, labels, json_integer(json_get_integer(counts, labels) + 1));
    }
    print_head("kiln_compiling", "Compiles that are running.");
    const char *labels = NULL;
    json_t *count = NULL;
    json_object_foreach (counts, labels, count)
        printf("kiln_compiling{%s} %d\n", labels, (int)json_integer_value(count));
}

static void print_prometheus(const json_t *stats)
{
    print_metrics(daemon_figures, stats);
    print_metrics(store_figures, stats);
    print_metrics(remote_figures, json_object_get(stats, "remote"));
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
        print_metrics(stand_ins[i].figures, json_object_get(stats, stand_ins[i].field));
    print_compiling_metric(json_object_get(stats, "compiling"));
}

/* ---- The command ---- */

/* Reads the totals of a bundle or the store with no daemon, whose counters are then 0. */
static json_t *read_file(const char *bundle, struct kiln_error *error)
{
    AUTO_READERS readers = {0};
    if (!inspect_open_one(&readers, bundle, error))
        return NULL;
    struct store_totals totals = store_totals(readers.items[0].sql);
    if (!sql_check(readers.items[0].sql, error))
        return NULL;
    json_t *stats = json_pack(
        "{s:i, s:i, s:i, s:i, s:i, s:I, s:I, s:I}", "pid", 0, "requests", 0, "hits", 0, "compiles",
        0, "fallbacks", 0, "entries", (json_int_t)totals.entries[ENTRY_KERNEL], "pchs",
        (json_int_t)totals.entries[ENTRY_PCH], "bytes", (json_int_t)totals.bytes);
    for (size_t i = 0; !bundle && i < COUNT_OF(stand_ins); i++)
        json_object_set_new(stats, stand_ins[i].field,
                            pass_counts_read(inspect_cache_folder(), stand_ins[i].field));
    return stats;
}

static int run(int argc, char **argv)
{
    const char *bundle = NULL;
    bool prometheus = false;
    const struct flag flags[] = {
        {"prometheus", .is_given = &prometheus}, {"bundle", .value = &bundle}, {0}};
    command_refuse_operands(command_parse(argc, argv, flags));
    if (command_wants_json() && prometheus)
        return command_usage_error("give --json or --prometheus, not both");

    struct kiln_error error;
    bool asks = !bundle && (client_settings(command_client())->autostart || inspect_daemon_runs());
    json_auto_t *stats = asks ? command_ask("stats", &error) : read_file(bundle, &error);
    command_require(stats, &error);
    AUTO_BLOCK_LIST *blocks = bundle ? NULL : inspect_try_load_blocks(NULL);
    if (blocks)
        json_object_set_new(stats, "blocks", json_integer((json_int_t)blocks->count));
    command_print(stats, prometheus ? print_prometheus : print_stats);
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
