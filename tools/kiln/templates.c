/* kiln templates: the kernel families and what they take. */
#include "client/base/base.h"
#include "client/launch/plan/tensor.h"
#include "templates/family/template.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/cli/table.h"
#include "tools/kiln/run/operands.h"

static void append_word(char **text, const char *word)
{
    AUTO_FREE char *before = *text;
    *text = must_format("%s%s%s", before ? before : "", before ? " " : "", word);
}

static void add_overview(struct table *table, const json_t *family)
{
    AUTO_FREE char *params = NULL;
    AUTO_FREE char *variants = NULL;
    const char *name = NULL;
    json_t *entry = NULL;
    size_t index = 0;
    json_object_foreach (json_object_get(family, "params"), name, entry)
        append_word(&params, name);
    json_array_foreach (json_object_get(family, "variants"), index, entry)
        append_word(&variants, json_get_string(entry, "name"));
    const char *folder = json_get_string(family, "folder");
    table_add(table, "%s", json_get_string(family, "name"));
    table_add(table, "%s", params ? params : "-");
    table_add(table, "%s", variants);
    table_add(table, "%s", folder ? folder : "built in");
}

static void print_overview(const json_t *families)
{
    static const char *const headings[] = {"TEMPLATE", "PARAMETERS", "VARIANTS", "FROM", NULL};
    struct table *table = table_new(headings);
    for (size_t i = 0; i < json_array_size(families); i++)
        if (!json_object_get(json_array_get(families, i), "reason"))
            add_overview(table, json_array_get(families, i));
    table_finish(table);
}

/* An entry's fields as the manifest gives them, in one line. */
static void add_entry(struct table *table, const char *kind, const char *name, json_t *entry)
{
    AUTO_FREE char *details = NULL;
    const char *field = NULL;
    json_t *value = NULL;
    json_object_foreach (entry, field, value) {
        AUTO_FREE char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
        struct short_text list = tensor_pattern_text(value);
        const char *text = json_is_string(value) ? json_string_value(value) : dumped;
        AUTO_FREE char *word = must_format("%s=%s", field, json_is_array(value) ? list.text : text);
        if (!text_equals(field, "name"))
            append_word(&details,
                        json_is_true(value) && !text_equals(field, "default") ? field : word);
    }
    table_add(table, "  %s", kind);
    table_add(table, "%s", name);
    table_add(table, "%s", details ? details : "");
}

static void print_details(const json_t *family)
{
    static const char *const headings[] = {"", "", "", NULL};
    static const char *const sections[][2] = {
        {"params", "parameter"}, {"tensors", "tensor"}, {"scalars", "scalar"}};
    const char *summary = json_get_string(family, "summary");
    printf("%s%s", json_get_string(family, "name"), summary ? ": " : "");
    text_print(stdout, summary ? summary : "");
    putchar('\n');
    struct table *table = table_new(headings);
    const char *name = NULL;
    json_t *entry = NULL;
    size_t index = 0;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        json_object_foreach (json_object_get(family, sections[i][0]), name, entry)
            add_entry(table, sections[i][1], name, entry);
    json_array_foreach (json_object_get(family, "variants"), index, entry)
        add_entry(table, "variant", json_get_string(entry, "name"), entry);
    table_finish(table);
}

static int report_broken(const json_t *families)
{
    int exit_code = 0;
    for (size_t i = 0; i < json_array_size(families); i++) {
        const json_t *reason = json_object_get(json_array_get(families, i), "reason");
        struct kiln_error error;
        if (!reason)
            continue;
        error_from_json(&error, reason);
        command_report("error", &error);
        exit_code = failure_class(error.kind)->exit_code;
    }
    return exit_code;
}

static int run(int argc, char **argv)
{
    command_parse_json_option(argc, argv);
    const struct strings *search_path = &command_hello()->template_path;
    json_auto_t *families = optind == argc ? template_list(search_path) : json_array();
    for (int i = optind; i < argc; i++) {
        struct kiln_error error;
        if (json_array_append_new(families, template_describe(search_path, argv[i], &error)) != 0)
            return command_fail(&error);
    }
    if (command_wants_json())
        command_print_json(families);
    else if (optind == argc)
        print_overview(families);
    else
        for (size_t i = 0; i < json_array_size(families); i++)
            print_details(json_array_get(families, i));
    return report_broken(families);
}

const struct command command_templates = {
    .name = "templates",
    .summary = "List the kernel families",
    .help = "Usage: kiln templates [TEMPLATE...] [--json]\n"
            "\n"
            "Lists the families in KILN_TEMPLATE_PATH and the built-in ones, and checks their\n"
            "manifests. With names, shows their parameters, arguments and variants.\n"
            "\n"
            "Example:\n"
            "  kiln templates group_norm\n",
    .run = run,
};
