/* kiln arches: lists the table of GPU facts. */
#include "tools/kiln/cli/command.h"
#include "tools/kiln/cli/targets.h"

static json_t *all_rows(void)
{
    size_t count = 0;
    const struct arch *arches = arch_table(&count);
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(rows, arch_to_json(&arches[i]));
    return rows;
}

/* Adds a row for each target in a list, with its canonical id. */
static void add_named_rows(json_t *rows, const char *list)
{
    AUTO_STRINGS ids = {0};
    struct kiln_error error;
    command_require(target_parse_list(list, &ids, &error), &error);
    STRINGS_FOR_EACH (id, &ids) {
        struct target target;
        target_parse(id, &target, NULL);
        struct arch facts;
        command_require(targets_find_facts(&target, &facts, &error), &error);
        json_t *row = arch_to_json(&facts);
        json_object_set_new(row, "id", json_string(id));
        json_array_append_new(rows, row);
    }
}

static const char *or_dash(const json_t *row, const char *field)
{
    const char *text = json_get_string(row, field);
    return text_equals(text, "none") ? "-" : text;
}

static void print_table(const json_t *rows)
{
    static const char *const features[2][2] = {{"-", "xnack"}, {"sramecc", "sramecc xnack"}};
    struct table *table =
        TABLE_NEW("TARGET", "FAMILY", ">WAVE", ">LDS", "MATRIX", "FP8", "FEATURES", "PRODUCTS");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        table_add(table, "%s", json_get_string(row, json_object_get(row, "id") ? "id" : "name"));
        table_add(table, "%s", json_get_string(row, "family"));
        table_add(table, "%d", (int)json_get_integer(row, "wave_size"));
        table_add(table, "%d KiB", (int)json_get_integer(row, "lds_bytes") / 1024);
        table_add(table, "%s", or_dash(row, "matrix"));
        table_add(table, "%s", or_dash(row, "fp8"));
        table_add(table, "%s",
                  features[json_get_boolean(row, "sramecc")][json_get_boolean(row, "xnack")]);
        table_add(table, "%s", json_get_string(row, "products"));
    }
    table_finish(table);
}

static int run(int argc, char **argv)
{
    char **lists = command_parse(argc, argv, NULL);
    json_auto_t *rows = *lists ? json_array() : all_rows();
    for (; *lists; lists++)
        add_named_rows(rows, *lists);
    command_print(rows, print_table);
    return 0;
}

const struct command command_arches = {
    .name = "arches",
    .summary = "List the targets and their facts",
    .help = "Usage: kiln arches [TARGET...] [--json]\n"
            "\n"
            "Lists the processors that Kiln knows, or checks the given targets and shows their\n"
            "canonical ids. A target is a processor, then any of its features with + or -. Code\n"
            "that is built without naming a feature runs with it on or off.\n"
            "\n"
            "Any other processor that your compiler knows is a target too. Name it to see the\n"
            "facts that the compiler has for it.\n"
            "\n"
            "Example:\n"
            "  kiln arches gfx942:xnack-:sramecc+ gfx1100\n",
    .run = run,
};
