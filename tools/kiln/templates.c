/* `kiln templates` lists the kernel families, and shows what they take. */
#include "templates/family/family.h"
#include "tools/kiln/cli/command.h"

static void add_words(struct table *table, const struct strings *words, const char *if_empty)
{
    AUTO_FREE char *text = strings_join(words, " ");
    table_add(table, "%s", words->count ? text : if_empty);
}

static void add_overview(struct table *table, const json_t *family)
{
    AUTO_STRINGS params = {0};
    AUTO_STRINGS variants = {0};
    const char *name = NULL;
    json_t *item = NULL;
    size_t index = 0;
    json_object_foreach (json_object_get(family, "params"), name, item)
        strings_add(&params, name);
    json_array_foreach (json_object_get(family, "variants"), index, item)
        strings_add(&variants, json_get_string(item, "name"));
    const char *folder = json_get_string(family, "folder");
    table_add(table, "%s", json_get_string(family, "name"));
    add_words(table, &params, "-");
    add_words(table, &variants, "-");
    table_add(table, "%s", folder ? folder : "built in");
}

static void print_overview(const json_t *families)
{
    struct table *table = TABLE_NEW("TEMPLATE", "PARAMETERS", "VARIANTS", "FROM");
    for (size_t i = 0; i < json_array_size(families); i++)
        if (!json_object_get(json_array_get(families, i), "reason"))
            add_overview(table, json_array_get(families, i));
    table_finish(table);
}

/* Writes a value as JSON does, but with no quotes around strings. The caller frees the text. */
static char *format_value(const json_t *value)
{
    if (json_is_string(value))
        return must_copy(json_string_value(value));
    if (!json_is_array(value))
        return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    AUTO_STRINGS items = {0};
    for (size_t i = 0; i < json_array_size(value); i++) {
        AUTO_FREE char *item = format_value(json_array_get(value, i));
        strings_add(&items, item);
    }
    AUTO_FREE char *text = strings_join(&items, ", ");
    return must_format("[%s]", text);
}

/* Adds a row for a parameter, tensor, scalar or variant, with its fields as in the manifest. */
static void add_details(struct table *table, const char *kind, const char *name, json_t *fields)
{
    AUTO_STRINGS words = {0};
    const char *field = NULL;
    json_t *value = NULL;
    json_object_foreach (fields, field, value) {
        AUTO_FREE char *text = format_value(value);
        if (json_is_true(value) && !text_equals(field, "default"))
            strings_add(&words, field);
        else if (!text_equals(field, "name"))
            strings_addf(&words, "%s=%s", field, text);
    }
    table_add(table, "  %s", kind);
    table_add(table, "%s", name);
    add_words(table, &words, "");
}

static void print_details(const json_t *family)
{
    static const char *const sections[][2] = {
        {"params", "parameter"}, {"tensors", "tensor"}, {"scalars", "scalar"}};
    const char *summary = json_get_string(family, "summary");
    printf("%s%s", json_get_string(family, "name"), summary ? ": " : "");
    text_print(stdout, summary ? summary : "");
    putchar('\n');
    struct table *table = TABLE_NEW("", "", "");
    const char *name = NULL;
    json_t *item = NULL;
    size_t index = 0;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        json_object_foreach (json_object_get(family, sections[i][0]), name, item)
            add_details(table, sections[i][1], name, item);
    json_array_foreach (json_object_get(family, "variants"), index, item)
        add_details(table, "variant", json_get_string(item, "name"), item);
    table_finish(table);
}

static int run(int argc, char **argv)
{
    char **named = command_parse(argc, argv, NULL);
    const struct strings *search_path = &command_hello()->template_path;
    bool lists_all = !named[0];
    AUTO_STRINGS names = lists_all ? family_list_names(search_path) : (struct strings){0};
    strings_add_array(&names, (const char *const *)named);

    int exit_code = 0;
    json_auto_t *families = json_array();
    STRINGS_FOR_EACH (name, &names) {
        struct kiln_error error;
        AUTO_FAMILY *family = family_open(search_path, name, &error);
        command_require(family || lists_all, &error);
        if (family) {
            json_array_append_new(families, family_to_json(family));
        } else {
            /* One wrong manifest does not keep the other families from being listed. */
            exit_code = command_report("error", &error);
            json_array_append_new(
                families, json_pack("{s:s, s:o}", "name", name, "reason", error_to_json(&error)));
        }
    }
    if (command_wants_json())
        command_print_json(families);
    else if (lists_all)
        print_overview(families);
    else
        for (size_t i = 0; i < json_array_size(families); i++)
            print_details(json_array_get(families, i));
    return exit_code;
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
