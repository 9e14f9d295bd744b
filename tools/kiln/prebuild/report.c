#include "tools/kiln/prebuild/report.h"

#include "client/base/base.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/cli/table.h"
#include "tools/kiln/prebuild/export.h"

enum {
    MAX_MISSING_EXPLAINED = 10, /* Missing builds tend to be many, and to have one reason. */
    MAX_LABEL_WIDTH = 72,
};

static void explain_failures(const struct builds *builds)
{
    size_t missing = 0;
    for (size_t i = 0; i < builds->count; i++) {
        const struct build *build = &builds->items[i];
        if (build_passes(build) ||
            (build->outcome == BUILD_MISSING && ++missing > MAX_MISSING_EXPLAINED))
            continue;
        struct kiln_error reason;
        error_from_json(&reason, build->reason);
        AUTO_FREE char *what = build_describe(build);
        command_report(what, &reason);
    }
}

/* Adds a kernel's row. `builds` are its own, one for each of its targets. */
static void add_row(struct table *table, const struct manifest_kernel *kernel,
                    const struct build *builds, const struct strings *columns)
{
    const char *label = kernel->label;
    int length = (int)strnlen(label, MAX_LABEL_WIDTH);
    while ((label[length] & 0xc0) == 0x80) /* Do not cut a character of UTF-8 in two. */
        length--;
    table_add(table, "%.*s%s", length, label, label[length] ? "..." : "");
    STRINGS_FOR_EACH (arch, columns) {
        const char *word = "-";
        for (size_t i = 0; i < kernel->targets.count; i++) {
            if (text_equals(builds[i].arch, arch))
                word = build_outcomes[builds[i].outcome].word;
        }
        table_add(table, "%s", word);
    }
}

static void print_table(const struct manifest *manifest, const struct build *builds)
{
    AUTO_STRINGS headings = {0};
    strings_add(&headings, "KERNEL");
    strings_add_all(&headings, &manifest->targets);
    struct table *table = table_new((const char *const *)headings.items);
    for (size_t i = 0; i < manifest->kernel_count; i++) {
        add_row(table, &manifest->kernels[i], builds, &manifest->targets);
        builds += manifest->kernels[i].targets.count;
    }
    table_finish(table);
}

static void print_summary(const struct manifest *manifest, const int *counts)
{
    AUTO_STRINGS parts = {0};
    for (enum build_outcome outcome = 0; outcome < BUILD_OUTCOME_COUNT; outcome++) {
        if (counts[outcome] > 0)
            strings_addf(&parts, "%d %s", counts[outcome], build_outcomes[outcome].word);
    }
    AUTO_FREE char *outcomes = strings_join(&parts, ", ");
    size_t kernels = manifest->kernel_count;
    size_t targets = manifest->targets.count;
    printf("\n%zu kernel%s for %zu target%s: %s\n", kernels, kernels == 1 ? "" : "s", targets,
           targets == 1 ? "" : "s", outcomes);
}

static json_t *build_to_json(const struct build *build)
{
    json_t *row = json_pack("{s:s, s:I, s:s, s:s}", "kernel", build->kernel->label, "index",
                            (json_int_t)build->kernel->index, "arch", build->arch, "outcome",
                            build_outcomes[build->outcome].name);
    if (build->result.log)
        json_object_update_new(row, codec_write(&build_result_codec, &build->result));
    json_object_set(row, "reason", build->reason);
    return row;
}

static void print_json(const struct builds *builds, const int *counts, const json_t *bundle)
{
    json_t *named_counts = json_object();
    for (enum build_outcome outcome = 0; outcome < BUILD_OUTCOME_COUNT; outcome++)
        json_object_set_new(named_counts, build_outcomes[outcome].name,
                            json_integer(counts[outcome]));
    json_t *rows = json_array();
    bool passes = true;
    for (size_t i = 0; i < builds->count; i++) {
        json_array_append_new(rows, build_to_json(&builds->items[i]));
        passes = passes && build_passes(&builds->items[i]);
    }
    json_t *targets = codec_write(&strings_codec, &builds->manifest->targets);
    json_auto_t *report =
        json_pack("{s:s, s:o, s:o, s:O?, s:o}", "status", passes ? "ok" : "error", "arch", targets,
                  "counts", named_counts, "bundle", bundle, "builds", rows);
    command_print_json(report);
}

void report_print(const struct builds *builds, const json_t *bundle)
{
    int counts[BUILD_OUTCOME_COUNT] = {0};
    for (size_t i = 0; i < builds->count; i++)
        counts[builds->items[i].outcome]++;
    explain_failures(builds);
    if (command_wants_json()) {
        print_json(builds, counts, bundle);
        return;
    }
    print_table(builds->manifest, builds->items);
    print_summary(builds->manifest, counts);
    if (bundle)
        export_print(bundle);
}

/* ---- JUnit XML ---- */

/* `text` is UTF-8. XML cannot hold most control characters, U+FFFE or U+FFFF, even escaped. */
static void write_text(FILE *xml, const char *text)
{
    for (const char *c = text; c && *c; c++) {
        if (text_starts_with(c, "\xef\xbf\xbe") || text_starts_with(c, "\xef\xbf\xbf")) {
            fputc('?', xml);
            c += 2;
        } else if (strchr("<>&\"", *c)) {
            fprintf(xml, "&#%d;", *c);
        } else {
            fputc((unsigned char)*c < ' ' && !strchr("\n\t", *c) ? '?' : *c, xml);
        }
    }
}

static void write_case(FILE *xml, const struct build *build)
{
    int64_t spent_ms = build->outcome == BUILD_CACHED ? 0 : build->result.compile_ms;
    fprintf(xml, "    <testcase classname=\"%s\" name=\"", build->arch);
    write_text(xml, build->kernel->label);
    fprintf(xml, "\" time=\"%.3f\"%s>\n", (double)spent_ms / 1000, build_passes(build) ? "/" : "");
    if (build_passes(build))
        return;

    struct kiln_error reason;
    error_from_json(&reason, build->reason);
    json_auto_t *message = text_to_json(reason.message); /* It may end within a character. */
    fprintf(xml, "      <failure type=\"%s\" message=\"%s: ", kiln_class_name(reason.kind),
            build_outcomes[build->outcome].name);
    write_text(xml, json_string_value(message));
    fputs("\">", xml);
    write_text(xml, build->result.log);
    fputs("</failure>\n    </testcase>\n", xml);
}

/* Ends an opening tag with the counts of one target's builds, or of all if `arch` is NULL. */
static void write_counts(FILE *xml, const struct builds *builds, const char *arch)
{
    size_t tests = 0;
    size_t failures = 0;
    for (size_t i = 0; i < builds->count; i++) {
        bool counts = !arch || text_equals(builds->items[i].arch, arch);
        tests += counts;
        failures += counts && !build_passes(&builds->items[i]);
    }
    fprintf(xml, " tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n", tests, failures);
}

bool report_write_junit(const struct builds *builds, const char *path, struct kiln_error *error)
{
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *xml = must(open_memstream(&text, &size));
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"kiln prebuild\"", xml);
    write_counts(xml, builds, NULL);
    STRINGS_FOR_EACH (arch, &builds->manifest->targets) {
        fprintf(xml, "  <testsuite name=\"%s\"", arch);
        write_counts(xml, builds, arch);
        for (size_t i = 0; i < builds->count; i++) {
            if (text_equals(builds->items[i].arch, arch))
                write_case(xml, &builds->items[i]);
        }
        fputs("  </testsuite>\n", xml);
    }
    fputs("</testsuites>\n", xml);
    fclose(xml);
    return file_write(path, text, size, error);
}
