/* kiln show: one entry in full. */
#include "client/base/base.h"
#include "tools/kiln/cli/table.h"
#include "tools/kiln/cli/words.h"
#include "tools/kiln/inspect/browse.h"
#include "tools/kiln/inspect/entry_json.h"

struct wishes {
    const char *bundle;
    const char *output;
    bool all_headers;
    bool source_only;
};

static void add_reason(struct table *table, const char *label, const struct kiln_error *reason)
{
    table_add(table, "%s", label);
    table_add(table, "%s: %s", kiln_class_name(reason->kind), reason->message);
}

static void add_standing(struct table *table, const json_t *entry_json)
{
    struct kiln_error reason;
    table_add_pair(table, "status", json_get_string(entry_json, "status"));
    if (json_is_object(json_object_get(entry_json, "reason"))) {
        error_from_json(&reason, json_object_get(entry_json, "reason"));
        add_reason(table, "reason", &reason);
    }
    if (json_is_object(json_object_get(entry_json, "block"))) {
        block_explain(json_object_get(entry_json, "block"), &reason);
        add_reason(table, "block", &reason);
    }
}

static void print_head(const json_t *entry_json)
{
    AUTO_FREE char *spec = json_dumps(json_object_get(entry_json, "spec"), 0);
    struct table *table = table_new((const char *const[]){"", "", NULL});
    table_add_pair(table, "key", json_get_string(entry_json, "key"));
    table_add_pair(table, "spec", spec);
    add_standing(table, entry_json);
    table_add_pair(table, "toolchain", json_get_string(entry_json, "toolchain"));
    table_add_pair(table, "bundle", json_get_string(entry_json, "bundle"));
    table_add(table, "size");
    table_add(table, "%s of code, stored in %s",
              words_for_bytes(json_get_integer(entry_json, "object_bytes")).text,
              words_for_bytes(json_get_integer(entry_json, "bytes")).text);
    if (json_get_integer(entry_json, "created_ms") > 0) {
        table_add(table, "history");
        table_add(table, "added %s ago, compiled in %s; hits: %" PRId64 "; used %s ago",
                  words_for_age(json_get_integer(entry_json, "created_ms")).text,
                  words_for_duration(json_get_integer(entry_json, "compile_ms")).text,
                  json_get_integer(entry_json, "hits"),
                  words_for_age(json_get_integer(entry_json, "used_ms")).text);
    }
    table_finish(table);
}

static void add_occupancy(struct table *table, const json_t *occupancy)
{
    const char *cause = json_get_string(occupancy, "limited_by");
    if (json_is_object(occupancy))
        table_add(table, "%" PRId64 " of %" PRId64 "%s%s", json_get_integer(occupancy, "waves"),
                  json_get_integer(occupancy, "max_waves"), cause ? ", by " : "",
                  cause ? cause : "");
    else
        table_add(table, "-");
}

static void print_kernels(const json_t *kernels)
{
    static const char *const figures[] = {"vgprs", "sgprs", "lds_bytes", "scratch_bytes"};
    struct table *table = table_new((const char *const[]){
        "KERNEL", ">VGPRS", ">SGPRS", ">LDS", ">SCRATCH", ">SPILLS V/S", "WAVES PER SIMD", NULL});
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const json_t *kernel = json_array_get(kernels, i);
        table_add(table, "%s", json_get_string(kernel, "name"));
        for (size_t figure = 0; figure < COUNT_OF(figures); figure++)
            table_add(table, "%" PRId64, json_get_integer(kernel, figures[figure]));
        if (json_object_get(kernel, "vgpr_spills"))
            table_add(table, "%" PRId64 "/%" PRId64, json_get_integer(kernel, "vgpr_spills"),
                      json_get_integer(kernel, "sgpr_spills"));
        else
            table_add(table, "-");
        add_occupancy(table, json_object_get(kernel, "occupancy"));
    }
    table_finish(table);
}

static void print_headers(const json_t *headers, bool all)
{
    struct table *table = table_new((const char *const[]){"HEADER", "ORIGIN", "DIGEST", NULL});
    size_t left_out = 0;
    for (size_t i = 0; i < json_array_size(headers); i++) {
        const json_t *header = json_array_get(headers, i);
        const char *origin = json_get_string(header, "origin");
        if (!all && (text_equals(origin, "system") || text_equals(origin, "template"))) {
            left_out++;
            continue;
        }
        table_add_pair(table, json_get_string(header, "path"), origin);
        table_add(table, "%.12s", json_get_string(header, "digest"));
    }
    if (left_out > 0) {
        table_add(table, "%zu more, which --headers lists", left_out);
        table_add_pair(table, "", "");
    }
    table_finish(table);
}

static void print_portrait(const json_t *entry_json, bool all_headers)
{
    const json_t *kernels = json_object_get(entry_json, "kernels");
    const json_t *headers = json_object_get(entry_json, "headers");
    const char *log = json_get_string(entry_json, "log");
    print_head(entry_json);
    if (json_array_size(kernels) > 0) {
        putchar('\n');
        print_kernels(kernels);
    }
    if (json_array_size(headers) > 0) {
        putchar('\n');
        print_headers(headers, all_headers);
    }
    if (log && *log) {
        puts("\nLOG");
        text_print(stdout, log);
    }
}

static bool write_object(const struct entry *entry, const char *path, struct kiln_error *error)
{
    return entry_code(entry).size > 0
               ? file_write(path, entry_code(entry).data, entry_code(entry).size, error)
               : error_set(error, KILN_BAD_SPEC, "that entry holds no object to write; drop -o");
}

static bool present(const struct entry_copy *copy, const struct reader *reader,
                    const json_t *blocks, const struct wishes *wishes, struct kiln_error *error)
{
    if (wishes->output && !write_object(copy->entry, wishes->output, error))
        return false;
    json_auto_t *entry_json = entry_json_new(copy, reader, blocks);
    if (command_wants_json())
        command_print_json(entry_json);
    else if (wishes->source_only)
        words_print_text(copy->source ? copy->source : "");
    else
        print_portrait(entry_json, wishes->all_headers);
    return true;
}

static bool show(const struct readers *readers, const char *prefix, const struct wishes *wishes,
                 struct kiln_error *error)
{
    json_auto_t *blocks = browse_blocks(error);
    struct digest key;
    struct entry_copy copy = {0};
    const struct reader *reader = NULL;
    if (blocks && readers_resolve(readers, blocks_all(blocks), prefix, &key, error))
        reader = readers_load(readers, &key, &copy, error);
    bool shown = reader && present(&copy, reader, blocks, wishes, error);
    entry_copy_clear(&copy);
    return shown;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"bundle", required_argument, NULL, 'b'}, {"output", required_argument, NULL, 'o'},
        {"headers", no_argument, NULL, 'H'},      {"source", no_argument, NULL, 's'},
        {"json", no_argument, NULL, 'j'},         {0},
    };
    struct wishes wishes = {0};
    for (int letter; (letter = command_next_option(argc, argv, "o:", options)) != -1;) {
        wishes.bundle = letter == 'b' ? optarg : wishes.bundle;
        wishes.output = letter == 'o' ? optarg : wishes.output;
        wishes.all_headers |= letter == 'H';
        wishes.source_only |= letter == 's';
    }
    const char *prefix = browse_key_operand(argc, argv);
    struct readers readers;
    struct kiln_error error;
    bool shown =
        browse_open_all(&readers, wishes.bundle, &error) && show(&readers, prefix, &wishes, &error);
    readers_clear(&readers);
    return shown ? 0 : command_fail(&error);
}

const struct command command_show = {
    .name = "show",
    .summary = "Show an entry's spec, headers, registers, log and source",
    .help = "Usage: kiln show KEY [OPTION...]\n"
            "\n"
            "KEY is a key or its first digits, from the cache or KILN_BUNDLES.\n"
            "\n"
            "  --source           Print only the source, as Kiln gave it to the compiler\n"
            "  --headers          List the template's and the system's headers too\n"
            "  -o, --output FILE  Write the code object\n"
            "  --bundle FILE      Look in this bundle alone\n"
            "  --json             Print everything\n"
            "\n"
            "Example:\n"
            "  kiln show 3f9a --source\n",
    .run = run,
};
