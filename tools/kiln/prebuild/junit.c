#include "tools/kiln/prebuild/junit.h"

#include "client/base/base.h"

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

static void write_failure(FILE *xml, const struct build *build)
{
    struct kiln_error reason;
    build_reason(build, &reason);
    json_auto_t *message = text_to_json(reason.message);
    fprintf(xml, "      <failure type=\"%s\" message=\"%s: ", kiln_class_name(reason.kind),
            build_outcomes[build->outcome].name);
    write_text(xml, json_string_value(message));
    fputs("\">", xml);
    write_text(xml, json_get_string(build->result, "log"));
    fputs("</failure>\n", xml);
}

static void write_case(FILE *xml, const struct build *build)
{
    int64_t spent_ms =
        build->outcome == BUILD_CACHED ? 0 : json_get_integer(build->result, "compile_ms");
    fprintf(xml, "    <testcase classname=\"%s\" name=\"", build->arch);
    write_text(xml, json_string_value(build->kernel->label));
    fprintf(xml, "\" time=\"%.3f\"", (double)spent_ms / 1000);
    if (build_passes(build)) {
        fputs("/>\n", xml);
        return;
    }
    fputs(">\n", xml);
    write_failure(xml, build);
    fputs("    </testcase>\n", xml);
}

/* Of one target's builds, or of all if `arch` is NULL. */
static void write_counts(FILE *xml, const struct build *builds, size_t count, const char *arch)
{
    size_t tests = 0;
    size_t failures = 0;
    for (size_t i = 0; i < count; i++) {
        bool counts = !arch || text_equals(builds[i].arch, arch);
        tests += counts;
        failures += counts && !build_passes(&builds[i]);
    }
    fprintf(xml, " tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n", tests, failures);
}

static void write_suite(FILE *xml, const struct build *builds, size_t count, const char *arch)
{
    fprintf(xml, "  <testsuite name=\"%s\"", arch);
    write_counts(xml, builds, count, arch);
    for (size_t i = 0; i < count; i++) {
        if (text_equals(builds[i].arch, arch))
            write_case(xml, &builds[i]);
    }
    fputs("  </testsuite>\n", xml);
}

bool junit_write(const char *path, const struct manifest *manifest, const struct build *builds,
                 struct kiln_error *error)
{
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *xml = must(open_memstream(&text, &size));
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"kiln prebuild\"", xml);
    write_counts(xml, builds, manifest->builds, NULL);
    for (size_t i = 0; i < json_array_size(manifest->targets); i++)
        write_suite(xml, builds, manifest->builds,
                    json_string_value(json_array_get(manifest->targets, i)));
    fputs("</testsuites>\n", xml);
    fclose(xml);
    return file_write(path, text, size, error);
}
