#include "tools/kiln/prebuild/prebuild_report.h"

#include "client/base/base.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/cli/table.h"
#include "tools/kiln/prebuild/export.h"

enum {
    MOST_MISSING_EXPLAINED = 10, /* They tend to be many, and to have one reason. */
    WIDEST_LABEL = 72
};

static void explain_failures(const struct build *builds, size_t count)
{
    size_t missing = 0;
    for (const struct build *build = builds; build < builds + count; build++) {
        struct kiln_error reason;
        if (build_passes(build) || !build_reason(build, &reason) ||
            (build->outcome == BUILD_MISSING && ++missing > MOST_MISSING_EXPLAINED))
            continue;
        AUTO_FREE char *what = must_format("%s: %s for %s", build_outcomes[build->outcome].word,
                                           json_string_value(build->kernel->label), build->arch);
        command_report(what, &reason);
    }
}

static void add_label(struct table *table, const char *label)
{
    int length = (int)strnlen(label, WIDEST_LABEL);
    while ((label[length] & 0xc0) == 0x80) /* Within a character of UTF-8. */
        length--;
    table_add(table, "%.*s%s", length, label, label[length] ? "..." : "");
}

static const char *find_word(const struct build *builds, size_t count, const char *arch)
{
    for (size_t i = 0; i < count; i++) {
        if (text_equals(builds[i].arch, arch))
            return build_outcomes[builds[i].outcome].word;
    }
    return "-";
}

static void print_table(const struct manifest *manifest, const struct build *builds)
{
    size_t targets = json_array_size(manifest->targets);
    AUTO_FREE const char **headings = must_alloc((targets + 2) * sizeof *headings);
    headings[0] = "KERNEL";
    for (size_t i = 0; i < targets; i++)
        headings[i + 1] = json_string_value(json_array_get(manifest->targets, i));
    struct table *table = table_new(headings);
    for (size_t row = 0; row < manifest->count; row++) {
        size_t count = json_array_size(manifest->kernels[row].targets);
        add_label(table, json_string_value(manifest->kernels[row].label));
        for (size_t i = 0; i < targets; i++)
            table_add(table, "%s", find_word(builds, count, headings[i + 1]));
        builds += count;
    }
    table_finish(table);
}

static json_t *count_outcomes(const struct build *builds, size_t count)
{
    json_t *counts = json_object();
    for (enum build_outcome outcome = 0; outcome < BUILD_OUTCOME_COUNT; outcome++) {
        json_int_t found = 0;
        for (size_t i = 0; i < count; i++)
            found += builds[i].outcome == outcome;
        json_object_set_new(counts, build_outcomes[outcome].name, json_integer(found));
    }
    return counts;
}

static void print_summary(const struct manifest *manifest, const json_t *counts)
{
    size_t targets = json_array_size(manifest->targets);
    printf("\n%zu kernel%s for %zu target%s", manifest->count, manifest->count == 1 ? "" : "s",
           targets, targets == 1 ? "" : "s");
    char separator = ':';
    for (enum build_outcome outcome = 0; outcome < BUILD_OUTCOME_COUNT; outcome++) {
        int found = (int)json_get_integer(counts, build_outcomes[outcome].name);
        if (found == 0)
            continue;
        printf("%c %d %s", separator, found, build_outcomes[outcome].word);
        separator = ',';
    }
    putchar('\n');
}

static void print_json(const struct manifest *manifest, const struct build *builds,
                       const json_t *counts, const json_t *bundle)
{
    json_t *rows = json_array();
    bool passes = true;
    for (const struct build *build = builds; build < builds + manifest->builds; build++) {
        json_t *row = json_pack("{s:O, s:I, s:s, s:s}", "kernel", build->kernel->label, "index",
                                (json_int_t)build->kernel->index, "arch", build->arch, "outcome",
                                build_outcomes[build->outcome].name);
        json_object_update(row, build->result);
        json_array_append_new(rows, row);
        passes = passes && build_passes(build);
    }
    json_auto_t *report =
        json_pack("{s:s, s:O, s:O, s:O?, s:o}", "status", passes ? "ok" : "error", "arch",
                  manifest->targets, "counts", counts, "bundle", bundle, "builds", rows);
    command_print_json(report);
}

void prebuild_report(const struct manifest *manifest, const struct build *builds,
                     const json_t *bundle)
{
    json_auto_t *counts = count_outcomes(builds, manifest->builds);
    explain_failures(builds, manifest->builds);
    if (command_wants_json()) {
        print_json(manifest, builds, counts, bundle);
        return;
    }
    print_table(manifest, builds);
    print_summary(manifest, counts);
    if (bundle)
        export_print(bundle);
}
