#include "tools/bench/report.h"

#include "client/base/base.h"
#include "tools/kiln/cli/table.h"

static json_t *rows;
static json_t *notes;

static void append(json_t **list, json_t *value)
{
    *list = *list ? *list : json_array();
    json_array_append_new(*list, value);
}

static json_t *timing_to_json(struct timing timing, double shown_ns)
{
    return json_pack("{sf sf sf sf sf si}", "ns", shown_ns, "lower_quartile_ns",
                     timing.lower_quartile_ns, "median_ns", timing.median_ns, "upper_quartile_ns",
                     timing.upper_quartile_ns, "p99_ns", timing.p99_ns, "samples", timing.samples);
}

static void add_row(const char *name, const char *beside, double speedup, json_t *kiln,
                    json_t *baseline)
{
    append(&rows, json_pack("{ss ss sf so* so*}", "name", name, "beside", beside, "speedup",
                            speedup, "kiln", kiln, "baseline", baseline));
}

double report_row(const char *name, const char *beside, struct comparison comparison,
                  enum statistic statistic)
{
    bool is_tail = statistic == STATISTIC_P99;
    double kiln_ns = is_tail ? comparison.kiln.p99_ns : comparison.kiln.median_ns;
    double baseline_ns = is_tail ? comparison.baseline.p99_ns : comparison.baseline.median_ns;
    double speedup = is_tail ? baseline_ns / kiln_ns : comparison.speedup;
    add_row(name, beside, speedup, timing_to_json(comparison.kiln, kiln_ns),
            timing_to_json(comparison.baseline, baseline_ns));
    return speedup;
}

void report_speedup(const char *name, const char *beside, double speedup)
{
    add_row(name, beside, speedup, NULL, NULL);
}

void report_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(&notes, json_vsprintf(format, arguments));
    va_end(arguments);
}

static double number(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

static void add_timing_cells(struct table *table, const json_t *timing)
{
    if (!timing) {
        table_add(table, "%s", "");
        table_add(table, "%s", "");
        return;
    }
    double ns = number(timing, "ns");
    double spread_ns = number(timing, "upper_quartile_ns") - number(timing, "lower_quartile_ns");
    table_add(table, "%.1f %s", ns < 1e6 ? ns / 1e3 : ns / 1e6, ns < 1e6 ? "us" : "ms");
    table_add(table, "%.0f%%", 100 * spread_ns / number(timing, "median_ns"));
}

static void print_table(void)
{
    static const char *const headings[] = {"MEASURE", ">KILN",   ">SPREAD", "BESIDE",
                                           ">TIME",   ">SPREAD", "RATIO",   NULL};
    struct table *table = table_new(headings);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        double speedup = number(row, "speedup");
        table_add(table, "%s", json_get_string(row, "name"));
        add_timing_cells(table, json_object_get(row, "kiln"));
        table_add(table, "%s", json_get_string(row, "beside"));
        add_timing_cells(table, json_object_get(row, "baseline"));
        if (speedup >= 1)
            table_add(table, "%.*fx faster", speedup < 100 ? 2 : 0, speedup);
        else
            table_add(table, "%.2fx its time", 1 / speedup);
    }
    table_finish(table);
    puts("\nUnless marked, times are medians, and a ratio is the median of each round's ratio.\n"
         "Spread is the interquartile range over the median.");
    for (size_t i = 0; i < json_array_size(notes); i++)
        puts(json_string_value(json_array_get(notes, i)));
}

void report_finish(bool as_json)
{
    json_auto_t *report = json_pack("{so? so?}", "rows", rows, "notes", notes);
    if (as_json) {
        json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        putchar('\n');
    } else {
        print_table();
    }
}
