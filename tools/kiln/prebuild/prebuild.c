/* kiln prebuild: compiles all that a manifest lists into the cache, and perhaps into a bundle. */
#include "client/connection/client.h"
#include "tools/kiln/cli/overwrite.h"
#include "tools/kiln/cli/spec_arguments.h"
#include "tools/kiln/cli/targets.h"
#include "tools/kiln/inspect/inspect.h"
#include "tools/kiln/prebuild/export.h"
#include "tools/kiln/prebuild/sharing.h"

enum {
    /* Builds that are missing or not shared tend to be many, and to have one reason. */
    MAX_ALIKE_EXPLAINED = 10,
    MAX_LABEL_WIDTH = 72,
};

/* ---- The report, for people or as JSON ---- */

static void explain_failures(const struct builds *builds)
{
    size_t alike = 0;
    for (size_t i = 0; i < builds->count; i++) {
        const struct build *build = &builds->items[i];
        bool is_alike = build->outcome == BUILD_MISSING || build->outcome == BUILD_NOT_SHARED;
        if (build_passes(build) || (is_alike && ++alike > MAX_ALIKE_EXPLAINED))
            continue;
        struct kiln_error reason;
        error_from_json(&reason, build->result.reason);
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
    json_object_set(row, "reason", build->result.reason);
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

/* `bundle` is what export_keys() returned, or NULL if no bundle was written. */
static void print_report(const struct builds *builds, const json_t *bundle)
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

#define JUNIT_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites"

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
    error_from_json(&reason, build->result.reason);
    json_auto_t *message = text_to_json(reason.message); /* A long message is cut at any byte. */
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

/* Writes a suite for each target, with a case for each kernel. */
static void write_junit(const struct builds *builds, const char *path)
{
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *xml = must(open_memstream(&text, &size));
    fputs(JUNIT_START " name=\"kiln prebuild\"", xml);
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
    struct kiln_error error;
    command_require(file_write(path, text, size, &error), &error);
}

/* ---- The command ---- */

struct options {
    const char *bundle, *junit; /* Each is NULL if it was not given. */
    bool only_checks, with_source;
};

/* Ends the program unless the bundle is there and whole. The caller closes it. */
static struct sql *open_verified(const char *path)
{
    struct kiln_error error;
    struct sql *bundle = bundle_open(path, &error);
    command_require(bundle && bundle_verify(bundle, &error), &error);
    return bundle;
}

/* The cache or the remote may answer for every build, and so hide a bundle that is not there. */
static void check_settings(struct builds *builds)
{
    STRINGS_FOR_EACH (path, &command_hello()->bundles)
        sql_close(open_verified(path));
    builds_look_up(builds, true);
}

/* A build may have been served from the cache, so its entries are sought in the bundle too. */
static void check_bundle(struct builds *builds, const char *path)
{
    if (strchr(path, ':'))
        command_refuse("%s cannot serve, because a ':' splits KILN_BUNDLES; rename it", path);
    setenv("KILN_BUNDLES", path, true);
    struct sql *bundle = open_verified(path);
    builds_look_up(builds, true);

    struct kiln_error error;
    AUTO_ENTRY_COPY copy = {0};
    error_set(&error, KILN_FROZEN, "it is not in %s", path);
    for (size_t i = 0; i < builds->count; i++) {
        struct build *build = &builds->items[i];
        for (size_t key = 0; key < build->keys.count && build_passes(build); key++) {
            if (!entry_copy_load(&copy, bundle, &build->keys.items[key]))
                build_reject(build, BUILD_MISSING, &error);
        }
    }
    sql_close(bundle);
}

static void compile_all(struct builds *builds)
{
    builds_look_up(builds, false);
    builds_compile(builds);
    sharing_confirm(builds);
}

static json_t *write_bundle(const struct builds *builds, const struct options *options)
{
    AUTO_KEYS keys = {0};
    for (size_t i = 0; i < builds->count; i++) {
        for (size_t key = 0; key < builds->items[i].keys.count; key++)
            key_list_add(&keys, &builds->items[i].keys.items[key]);
    }
    AUTO_READERS sources = inspect_open_all(NULL);
    sources.secret = export_find_secret();
    return export_keys(options->bundle, &keys, &sources, options->with_source);
}

static void refuse_source_as_output(const struct manifest *manifest, const char *path)
{
    for (size_t i = 0; i < manifest->kernel_count; i++) {
        if (spec_names_source(manifest->kernels[i].spec, manifest->kernels[i].folder, path))
            command_refuse("that would write over the source %s", path);
    }
}

/* Returns where a file is or would be, whichever way its path is spelt. The caller frees it. */
static char *locate(const char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    AUTO_FREE char *parent = must(path_parent(path));
    AUTO_FREE char *folder = realpath(parent, NULL);
    return must_format("%s/%s", folder ? folder : parent, path_name(path));
}

/* Ends the program, before any work is done, if an output would replace what it should not. */
static void check_outputs(const struct manifest *manifest, const struct options *options)
{
    const char *bundle = options->bundle;
    const char *junit = options->junit;
    if (stamp_is_same_file(manifest->path, bundle) || stamp_is_same_file(manifest->path, junit))
        exit(command_usage_error("that would write over the manifest"));
    AUTO_FREE char *bundle_place = bundle ? locate(bundle) : NULL;
    AUTO_FREE char *junit_place = junit ? locate(junit) : NULL;
    if (bundle && text_equals(bundle_place, junit_place))
        exit(command_usage_error("-o and --junit name the same file"));

    /* A source may be empty, and so look like a file that can be replaced. */
    refuse_source_as_output(manifest, bundle);
    refuse_source_as_output(manifest, junit);
    overwrite_refuse_other_kinds(junit, "JUnit report of Kiln's",
                                 (const char *const[]){JUNIT_START, NULL});
    struct kiln_error error;
    command_require(!bundle || options->only_checks || bundle_check_place(bundle, &error), &error);
}

/* Returns the exit code. */
static int run_manifest(const struct manifest *manifest, const struct options *options)
{
    /* With a server's settings, a prebuild would build only references, or rewrite its manifest. */
    unsetenv("KILN_FORCE_REFERENCE");
    unsetenv("KILN_RECORD");

    struct builds builds = builds_list(manifest);
    if (!options->only_checks)
        compile_all(&builds);
    else if (options->bundle)
        check_bundle(&builds, options->bundle);
    else
        check_settings(&builds);

    int code = 0;
    bool writes_bundle = options->bundle && !options->only_checks;
    for (const struct build *build = builds.items; build < builds.items + builds.count; build++) {
        code = MAX(code, build_exit_code(build));
        writes_bundle &= build_passes(build) || build->outcome == BUILD_NOT_SHARED;
    }
    if (options->junit)
        write_junit(&builds, options->junit);
    json_auto_t *written = writes_bundle ? write_bundle(&builds, options) : NULL;
    print_report(&builds, written);
    builds_clear(&builds);
    return code;
}

/* Only the compiler can tell whether a target that the table lacks is misspelt. */
static void refuse_unknown_targets(const struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->kernel_count; i++) {
        STRINGS_FOR_EACH (id, &manifest->kernels[i].targets) {
            struct target target;
            struct arch facts;
            struct kiln_error error;
            if (!target_parse(id, &target, NULL) || targets_find_facts(&target, &facts, &error) ||
                error.kind != KILN_UNKNOWN_ARCH)
                continue;
            error_prefix(&error, "%s: kernels[%zu]", manifest->path, manifest->kernels[i].index);
            exit(command_fail(&error));
        }
    }
}

static int run(int argc, char **argv)
{
    AUTO_STRINGS lists = {0};
    struct options options = {0};
    const struct flag flags[] = {
        {"arch", .values = &lists},
        {"output", .value = &options.bundle, .letter = 'o'},
        {"with-source", .is_given = &options.with_source},
        {"check", .is_given = &options.only_checks},
        {"junit", .value = &options.junit},
        {0},
    };
    char **paths = command_parse(argc, argv, flags);
    AUTO_STRINGS targets = inspect_parse_targets(&lists);
    if (!paths[0])
        return command_usage_error("name a manifest");
    if (paths[1])
        return command_usage_error(
            "unexpected '%s': give one manifest, and put a list of targets in quotes", paths[1]);
    if (options.with_source && (!options.bundle || options.only_checks))
        return command_usage_error(
            "--with-source is for writing a bundle: give -o, and no --check");

    struct manifest manifest;
    struct kiln_error error;
    command_require(manifest_read(&manifest, paths[0], &targets, &error), &error);
    check_outputs(&manifest, &options);
    if (!options.only_checks)
        refuse_unknown_targets(&manifest);
    int code = run_manifest(&manifest, &options);
    manifest_clear(&manifest);
    return code;
}

const struct command command_prebuild = {
    .name = "prebuild",
    .summary = "Compile all that a manifest lists, and write a bundle",
    .help =
        "Usage: kiln prebuild MANIFEST [OPTION...]\n"
        "\n"
        "Compiles every kernel for every target, on all cores and with no GPU. What is cached\n"
        "is not compiled again, so a second run goes on where the first one stopped. With\n"
        "a remote that may be written, it fails unless the remote has every result.\n"
        "\n"
        "  --arch LIST          These targets, not the manifest's: 'gfx942;gfx1100'\n"
        "  -o, --output BUNDLE  Write a bundle, if every kernel is built\n"
        "  --with-source        Include the kernels' sources in the bundle\n"
        "  --check              Compile nothing, and fail on anything missing. With -o, check\n"
        "                       that bundle and leave it as it is\n"
        "  --junit FILE         Write the outcomes as JUnit XML\n"
        "  --json               Print them as JSON\n"
        "\n"
        "A manifest is {\"arch\": [TARGET...], \"kernels\": [SPEC...]}. A list in \"params\" or\n"
        "\"defines\" stands for each of its values, and paths start from the manifest's folder.\n"
        "A fallback fails unless its kernel has \"allow_fallback\". To have a manifest written\n"
        "for you, run your program with KILN_RECORD=FILE.\n"
        "\n"
        "Example:\n"
        "  kiln prebuild kernels.json --arch \"$PYTORCH_ROCM_ARCH\" -o kernels.db\n",
    .run = run,
};
