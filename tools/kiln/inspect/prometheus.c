#include "tools/kiln/inspect/prometheus.h"

#include "client/base/base.h"

struct metric {
    const char *name; /* A counter's ends with _total. */
    const char *field;
    const char *label; /* If the field is an object of figures, what its members' names are. */
    const char *help;
};

static const struct metric metrics[] = {
    {"kiln_requests_total", "requests", NULL, "Specs answered."},
    {"kiln_hits_total", "hits_by_tier", "tier", "Specs answered with no compile."},
    {"kiln_joined_total", "joined", NULL, "Specs that shared another's compile."},
    {"kiln_fallbacks_total", "fallbacks_by_class", "class", "Specs served by a lower rung."},
    {"kiln_errors_total", "errors_by_class", "class", "Specs answered with an error."},
    {"kiln_compiles_total", "compiles", NULL, "Compiles, failed ones included."},
    {"kiln_compile_seconds_total", "compile_ms", NULL, "Time spent in those compiles."},
    {"kiln_saved_seconds_total", "saved_ms", NULL, "Compile time that requests were spared."},
    {"kiln_uptime_seconds", "uptime_ms", NULL, "Time since the daemon started."},
    {"kiln_workers", "workers", NULL, "Compiler processes."},
    {"kiln_queued", "queued", NULL, "Jobs that wait for a worker."},
    {"kiln_entries", "entries", NULL, "Objects and failures in the store."},
    {"kiln_precompiled_headers", "pchs", NULL, "Precompiled headers in the store."},
    {"kiln_blocks", "blocks", NULL, "Blocked kernels."},
    {"kiln_size_bytes", "bytes", NULL, "What the store holds."},
    {"kiln_max_size_bytes", "max_bytes", NULL, "The store's limit."},
};

static const struct metric remote_metrics[] = {
    {"kiln_remote_round_trips_total", "round_trips", NULL, "Calls to the remote."},
    {"kiln_remote_failures_total", "failures", NULL, "Those that failed."},
    {"kiln_remote_refused_total", "refused", NULL, "Values that were damaged or not signed."},
    {"kiln_remote_writes_total", "writes", NULL, "Entries sent to the remote."},
    {"kiln_remote_lost_writes_total", "lost_writes", NULL, "Entries that could not be sent."},
};

static const struct metric drop_in_metrics[] = {
    {"kiln_hiprtc_served_total", "served", NULL, "Compiles that the drop-in hipRTC served."},
    {"kiln_hiprtc_passed_total", "passed_by_reason", "reason", "Calls left to the real hipRTC."},
};

static void print_head(const char *name, const char *help)
{
    printf("# HELP %s %s\n# TYPE %s %s\n", name, help, name,
           text_ends_with(name, "_total") ? "counter" : "gauge");
}

/* The format has these three escapes and no others, so other control characters become '?'. */
static char *quote(const char *text)
{
    char *quoted = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&quoted, &size));
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++) {
        bool is_c1_control = c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f;
        c += is_c1_control;
        if (*c == '\\' || *c == '"' || *c == '\n')
            fprintf(stream, "\\%c", *c == '\n' ? 'n' : *c);
        else
            fputc(is_c1_control || *c < ' ' || *c == 0x7f ? '?' : *c, stream);
    }
    fclose(stream);
    return must(quoted);
}

static void print_metric(const struct metric *metric, json_t *value)
{
    int64_t figure = json_integer_value(value);
    print_head(metric->name, metric->help);
    if (text_ends_with(metric->field, "_ms"))
        printf("%s %.3f\n", metric->name, (double)figure / 1000);
    else if (!metric->label)
        printf("%s %" PRId64 "\n", metric->name, figure);
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach (value, name, member) {
        AUTO_FREE char *quoted = quote(name);
        printf("%s{%s=\"%s\"} %" PRId64 "\n", metric->name, metric->label, quoted,
               (int64_t)json_integer_value(member));
    }
}

/* Two compiles may have the same labels, and a series may stand only once. */
static void print_compiling(const json_t *jobs)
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

static void print_metrics(const struct metric *rows, size_t count, const json_t *figures)
{
    for (size_t i = 0; i < count; i++) {
        json_t *value = json_object_get(figures, rows[i].field);
        if (value && !json_is_null(value))
            print_metric(&rows[i], value);
    }
}

void prometheus_print(const json_t *stats)
{
    print_metrics(metrics, COUNT_OF(metrics), stats);
    print_metrics(remote_metrics, COUNT_OF(remote_metrics), json_object_get(stats, "remote"));
    print_metrics(drop_in_metrics, COUNT_OF(drop_in_metrics), json_object_get(stats, "hiprtc"));
    print_compiling(json_object_get(stats, "compiling"));
}
