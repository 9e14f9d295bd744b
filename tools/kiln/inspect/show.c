/* kiln show: prints all that is known of one entry. */
#include "cache/entry/build_step.h"
#include "cache/keys/facts.h"
#include "tools/kiln/cli/overwrite.h"
#include "tools/kiln/inspect/listing.h"

/* ---- The entry as JSON ---- */

/* No user writes such a spec, so this gives only what tells one from another. */
static json_t *describe_build_step(const struct entry *entry)
{
    const json_t *inputs = entry->inputs;
    if (build_step_is_triton(inputs))
        return json_pack("{s:s, s:s?, s:O*}", "arch", entry->target.id, "triton",
                         entry->labels.name, "params", entry->labels.params);
    return json_pack("{s:s, s:s, s:O*, s:b, s:s*, s:O*}", "arch", entry->target.id, "file",
                     pass_source_path(inputs), "defines", json_object_get(inputs, "defines"),
                     "shims", pass_has_shims(inputs), "dialect", entry->report.dialect, "ptx",
                     json_object_get(inputs, "ptx"));
}

static json_t *describe_spec(const struct entry *entry)
{
    const struct entry_labels *labels = &entry->labels;
    if (build_step_is_pass(entry->inputs) || build_step_is_triton(entry->inputs))
        return describe_build_step(entry);
    if (labels->family)
        return json_pack("{s:s, s:s, s:s*, s:O*}", "arch", entry->target.id, "template",
                         labels->family, "variant", labels->variant, "params", labels->params);
    bool is_on_disk = json_object_get(entry->inputs, "source");
    json_t *spec = json_pack("{s:s, s:s*}", "arch", entry->target.id, is_on_disk ? "file" : "name",
                             labels->name);
    static const char *const fields[] = {"defines", "options", "names", "ptx"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set(spec, fields[i], json_object_get(entry->inputs, fields[i]));
    json_object_set_new(spec, "dialect", text_to_json(entry->report.dialect));
    if (json_get_integer(entry->inputs, "cuda_arch"))
        json_object_set(spec, "cuda_arch", json_object_get(entry->inputs, "cuda_arch"));
    return spec;
}

static json_t *describe_kernels(const struct entry *entry)
{
    const struct kernel_list *kernels = &entry->report.kernels;
    json_t *described = codec_write(&kernel_list_codec, kernels);
    for (size_t i = 0; i < kernels->count; i++) {
        json_t *occupancy = occupancy_describe(entry->target.arch, &kernels->items[i]);
        json_object_set_new(json_array_get(described, i), "occupancy",
                            occupancy ? occupancy : json_null());
    }
    return described;
}

static void add_headers(json_t *headers, const char *origin, const struct string_map *facts)
{
    MAP_FOR_EACH (fact, facts) {
        if (fact_is_file(fact->value))
            json_array_append_new(headers, json_pack("{s:s, s:s, s:s}", "path", fact->key, "origin",
                                                     origin, "digest", fact->value));
    }
}

/* ROCm's headers and device libraries are among a pass's own files, since its command names them.
 * To a reader they are the system's. */
static void relabel_drivers_files(json_t *headers, const json_t *inputs)
{
    AUTO_STRINGS options = pass_list_options(inputs);
    STRINGS_FOR_EACH (option, &options) {
        if (!text_matches(option, "-@(idirafter|internal-*isystem|mlink-builtin-bitcode) /*"))
            continue;
        for (size_t i = 0; i < json_array_size(headers); i++) {
            json_t *header = json_array_get(headers, i);
            if (path_below(json_get_string(header, "path"), strchr(option, '/')))
                json_object_set_new(header, "origin", json_string("system"));
        }
    }
}

static json_t *describe_headers(const struct entry_copy *copy)
{
    const struct entry *entry = copy->entry;
    AUTO_MAP given = {0};
    codec_read(&map_codec, json_object_get(entry->inputs, "headers"), &given, NULL);
    if (entry->labels.name)
        map_remove(&given, entry->labels.name);
    json_t *headers = json_array();
    add_headers(headers, "disk", &entry->files);
    if (build_step_is_pass(entry->inputs))
        relabel_drivers_files(headers, entry->inputs);
    add_headers(headers, entry->labels.family ? "template" : "spec", &given);
    add_headers(headers, "system", &copy->system_facts);
    return headers;
}

static void add_history(json_t *shown, struct sql *sql, const struct digest *key)
{
    sqlite3_stmt *row = sql_query(
        sql, "SELECT bytes, compile_ms, created_ms, used_ms, hits FROM entries WHERE key = ?", "d",
        key);
    while (sql_next(sql, row)) {
        for (int i = 0; i < sqlite3_column_count(row); i++)
            json_object_set_new(shown, sqlite3_column_name(row, i),
                                json_integer(sqlite3_column_int64(row, i)));
    }
}

static json_t *describe_head(const struct entry *entry, const struct block *block)
{
    enum listing_status status = entry_failure(entry) ? LISTING_FAILED : LISTING_OK;
    const struct entry_labels *labels = &entry->labels;
    AUTO_FREE char *settings = build_step_settings(entry);
    return json_pack(
        "{s:o, s:s, s:s, s:o?, s:o?, s:s?, s:s?, s:s?, s:s, s:s?, s:o}", "key",
        digest_to_json(&entry->key), "arch", entry->target.id, "status",
        listing_status_names[block ? LISTING_BLOCKED : status], "reason",
        entry_failure(entry) ? codec_write(&reason_codec, &entry->report.reason) : NULL, "block",
        block ? codec_write(&block_codec, block) : NULL, "name", labels->name, "template",
        labels->family, "variant", labels->variant, "settings", settings, "toolchain",
        labels->toolchain, "toolchain_digest", digest_to_json(&entry->toolchain));
}

static json_t *describe_entry(const struct entry_copy *copy, const struct reader *reader,
                              const struct block *block)
{
    const struct entry *entry = copy->entry;
    json_t *shown = describe_head(entry, block);
    int64_t version = entry->report.code_object_version;
    add_history(shown, reader->sql, &entry->key);
    json_object_update_new(
        shown,
        json_pack("{s:o?, s:I, s:o?, s:o, s:o, s:o, s:s?, s:o?}", "bundle",
                  reader->is_bundle ? text_to_json(reader->path) : NULL, "object_bytes",
                  (json_int_t)entry_code(entry).size, "code_object_version",
                  version ? json_integer(version) : NULL, "spec", describe_spec(entry), "kernels",
                  describe_kernels(entry), "headers", describe_headers(copy), "log",
                  entry->report.log, "source", copy->source ? text_to_json(copy->source) : NULL));
    if (entry->report.ptx.count > 0)
        json_object_set_new(shown, "ptx", codec_write(&strings_codec, &entry->report.ptx));
    if (build_step_is_pass(entry->inputs))
        json_object_set(shown, "command", json_object_get(entry->inputs, "options"));
    json_object_set(shown, "triton", json_object_get(entry->inputs, "triton"));
    return shown;
}

/* ---- That JSON, for people ---- */

static void add_reason(struct table *table, const char *label, const struct kiln_error *reason)
{
    table_add(table, "%s", label);
    table_add(table, "%s: %s", kiln_class_name(reason->kind), reason->message);
}

static void add_translated_ptx(struct table *table, const json_t *shown)
{
    const json_t *instructions = json_object_get(shown, "ptx");
    for (size_t i = 0; i < json_array_size(instructions); i++)
        table_add_pair(table, i == 0 ? "translated" : "",
                       json_string_value(json_array_get(instructions, i)));
}

static void print_head(const json_t *shown, const struct block *block)
{
    AUTO_FREE char *spec = json_dumps(json_object_get(shown, "spec"), 0);
    struct table *table = TABLE_NEW("", "");
    table_add_pair(table, "key", json_get_string(shown, "key"));
    table_add_pair(table, "spec", spec);
    table_add_pair(table, "status", json_get_string(shown, "status"));
    struct kiln_error reason;
    if (json_is_object(json_object_get(shown, "reason"))) {
        error_from_json(&reason, json_object_get(shown, "reason"));
        add_reason(table, "reason", &reason);
    }
    if (block) {
        block_explain(block, &reason);
        add_reason(table, "block", &reason);
    }
    table_add_pair(table, "toolchain", json_get_string(shown, "toolchain"));
    add_translated_ptx(table, shown);
    table_add_pair(table, "bundle", json_get_string(shown, "bundle"));
    table_add_pair(table, "source", json_get_string(shown, "source") ? NULL : "not included");
    table_add(table, "size");
    table_add(table, "%s of code, stored in %s",
              format_bytes(json_get_integer(shown, "object_bytes")).text,
              format_bytes(json_get_integer(shown, "bytes")).text);
    if (json_get_integer(shown, "created_ms") > 0) {
        table_add(table, "history");
        table_add(table, "added %s ago, compiled in %s; hits: %" PRId64 "; used %s ago",
                  format_age(json_get_integer(shown, "created_ms")).text,
                  format_duration(json_get_integer(shown, "compile_ms")).text,
                  json_get_integer(shown, "hits"),
                  format_age(json_get_integer(shown, "used_ms")).text);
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
    struct table *table = TABLE_NEW("KERNEL", ">VGPRS", ">SGPRS", ">LDS", ">SCRATCH", ">SPILLS V/S",
                                    "WAVES PER SIMD");
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const json_t *kernel = json_array_get(kernels, i);
        table_add(table, "%s", json_get_string(kernel, "name"));
        for (size_t figure = 0; figure < COUNT_OF(figures); figure++)
            table_add(table, "%" PRId64, json_get_integer(kernel, figures[figure]));
        if (json_is_integer(json_object_get(kernel, "vgpr_spills")))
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
    struct table *table = TABLE_NEW("HEADER", "ORIGIN", "DIGEST");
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

static void print_command(const json_t *command)
{
    AUTO_STRINGS words = {0};
    codec_read(&strings_codec, command, &words, NULL);
    AUTO_FREE char *line = strings_join(&words, " ");
    puts("\nCOMMAND");
    print_line("%s", line);
}

static void print_entry(const json_t *shown, const struct block *block, bool all_headers)
{
    const json_t *kernels = json_object_get(shown, "kernels");
    const json_t *headers = json_object_get(shown, "headers");
    const char *log = json_get_string(shown, "log");
    print_head(shown, block);
    if (json_array_size(kernels) > 0) {
        putchar('\n');
        print_kernels(kernels);
    }
    if (json_array_size(headers) > 0) {
        putchar('\n');
        print_headers(headers, all_headers);
    }
    if (json_object_get(shown, "command"))
        print_command(json_object_get(shown, "command"));
    if (log && *log) {
        puts("\nLOG");
        text_print(stdout, log);
    }
}

/* ---- The command ---- */

static void write_object(const struct entry *entry, const char *path)
{
    if (entry_code(entry).size == 0)
        command_refuse("that entry holds no object to write; drop -o");
    /* The drop-in's entries may hold LLVM bitcode, alone or in an offload bundle. */
    static const char *const signatures[] = {"\177ELF", "BC\xc0\xde", "__CLANG_OFFLOAD", NULL};
    overwrite_refuse_other_kinds(path, "code object", signatures);
    struct kiln_error error;
    command_require(file_write(path, entry_code(entry).data, entry_code(entry).size, &error),
                    &error);
}

/* Control characters are escaped only for a terminal, so that a file gets the exact text. */
static void print_source(const char *text)
{
    AUTO_FREE char *plain = isatty(STDOUT_FILENO) ? must(text_replace(text, "\r\n", "\n")) : NULL;
    if (plain)
        text_print(stdout, plain);
    else
        fputs(text, stdout);
}

static int run(int argc, char **argv)
{
    const char *bundle = NULL;
    const char *output = NULL;
    bool all_headers = false;
    bool source_only = false;
    const struct flag flags[] = {
        {"bundle", .value = &bundle},
        {"output", .value = &output, .letter = 'o'},
        {"headers", .is_given = &all_headers},
        {"source", .is_given = &source_only},
        {0},
    };
    const char *prefix = inspect_key_operand(command_parse(argc, argv, flags));

    AUTO_READERS readers = inspect_open_all(bundle);
    AUTO_BLOCK_LIST *blocks = inspect_load_blocks();
    struct digest key;
    struct kiln_error error;
    command_require(readers_resolve(&readers, blocks, prefix, &key, &error), &error);
    AUTO_ENTRY_COPY copy = {0};
    const struct reader *reader = readers_load(&readers, &key, &copy, &error);
    if (!reader)
        return command_fail(&error);
    if (source_only && !copy.source)
        command_refuse("%.12s has no source here: the remote never holds it, and a bundle only if "
                       "it was written with --with-source",
                       digest_to_hex(&key).text);
    if (output)
        write_object(copy.entry, output);

    struct fingerprints fingerprints = fingerprints_of_entry(copy.entry);
    const struct block *block = block_list_find(blocks, &fingerprints);
    json_auto_t *shown = describe_entry(&copy, reader, block);
    if (command_wants_json())
        command_print_json(shown);
    else if (source_only)
        print_source(copy.source);
    else
        print_entry(shown, block, all_headers);
    return 0;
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
