/* kiln ls: lists kernels. It builds no JSON values, since there may be a hundred thousand rows. */
#include "tools/kiln/inspect/listing.h"

#include <stdio_ext.h>

struct output {
    const struct readers *source;
    FILE *stream;
    int64_t count;
    int target_width;
};

static void write_heading(struct output *output)
{
    int64_t longest =
        sql_run(output->source->items[0].sql, "SELECT max(length(arch)) FROM entries", "");
    output->target_width = (int)MAX(MIN(longest, TARGET_ID_SIZE), 6);
    fprintf(output->stream, "%-12s  %-*s  %-7s  %10s  %7s  %7s  KERNEL\n", "KEY",
            output->target_width, "TARGET", "STATUS", "SIZE", "HITS", "USED");
}

static void write_line(const struct listing_row *row, void *context)
{
    struct output *output = context;
    if (output->count++ == 0)
        write_heading(output);
    const char *name = row->family ? row->variant : row->name;
    const char *settings = row->settings ? row->settings : "";
    print_line_to(output->stream, "%.12s  %-*s  %-7s  %10s  %7" PRId64 "  %7s  %s%s%s%s%s%s%s",
                  digest_to_hex(&row->key).text, output->target_width, row->arch,
                  listing_status_names[row->status], format_bytes(row->bytes).text, row->hits,
                  format_age(row->used_ms).text, row->family ? row->family : "",
                  row->family ? "/" : "", name ? name : "", *settings ? " " : "", settings,
                  row->failure ? ": " : "", row->failure ? row->failure : "");
}

static bool needs_escapes(const char *text)
{
    for (; *text; text++) {
        if (*text < ' ' || *text > '~' || *text == '"' || *text == '\\')
            return true;
    }
    return false;
}

static void write_member(FILE *stream, const char *opening, const char *text)
{
    fputs_unlocked(opening, stream);
    if (text && !needs_escapes(text)) {
        putc_unlocked('"', stream);
        fputs_unlocked(text, stream);
        putc_unlocked('"', stream);
        return;
    }
    json_auto_t *value = text ? text_to_json(text) : json_null();
    json_dumpf(value, stream, JSON_ENCODE_ANY);
}

static void write_object(const struct listing_row *row, void *context)
{
    struct output *output = context;
    FILE *stream = output->stream;
    fputs_unlocked(output->count++ == 0 ? "[\n" : ",\n", stream);
    write_member(stream, "  {\"key\": ", digest_to_hex(&row->key).text);
    write_member(stream, ", \"arch\": ", row->arch);
    write_member(stream, ", \"status\": ", listing_status_names[row->status]);
    write_member(stream, ", \"class\": ", row->failure);
    write_member(stream, ", \"name\": ", row->name);
    write_member(stream, ", \"template\": ", row->family);
    write_member(stream, ", \"variant\": ", row->variant);
    write_member(stream, ", \"settings\": ", row->settings);
    write_member(stream, ", \"toolchain\": ", row->toolchain);
    fprintf(stream,
            ", \"bytes\": %" PRId64 ", \"compile_ms\": %" PRId64 ", \"created_ms\": %" PRId64
            ", \"used_ms\": %" PRId64 ", \"hits\": %" PRId64 "}",
            row->bytes, row->compile_ms, row->created_ms, row->used_ms, row->hits);
}

/* All text is gathered first. If a pager kept the store open, the store's log could only grow. */
static void list(struct listing *listing)
{
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    struct output output = {&listing->readers, .stream = must(open_memstream(&text, &size))};
    __fsetlocking(output.stream, FSETLOCKING_BYCALLER);
    listing_visit(listing, command_wants_json() ? write_object : write_line, &output);
    fclose(output.stream);
    fwrite(must(text), 1, size, stdout);
    if (command_wants_json())
        puts(output.count > 0 ? "\n]" : "[]");
    else if (output.count == 0)
        fputs("kiln: no entries\n", stderr);
}

static int run(int argc, char **argv)
{
    AUTO_LISTING listing = {0};
    const struct flag flags[] = {
        FILTER_FLAGS(listing),
        {"sort", .value = &listing.order},
        {"reverse", .is_given = &listing.reverse, .letter = 'r'},
        {"limit", .value = &listing.limit, .letter = 'n'},
        {"bundle", .value = &listing.bundle},
        {0},
    };
    char **operands = command_parse(argc, argv, flags);
    if (*operands)
        command_refuse("unexpected '%s'; give it after --bundle, --template or --name", *operands);
    list(&listing);
    return 0;
}

const struct command command_ls = {
    .name = "ls",
    .summary = "List the entries of the cache or a bundle",
    .help = "Usage: kiln ls [OPTION...]\n"
            "\n" FILTER_HELP
            "  --sort ORDER       used (the default), created, size, hits, compile-time, name,\n"
            "                     arch or key\n"
            "  -r, --reverse      The other way round\n"
            "  -n, --limit COUNT  No more than this many\n"
            "  --bundle FILE      List this bundle instead of the cache\n"
            "  --json             Print an array, with whole keys\n"
            "\n"
            "Example:\n"
            "  kiln ls --arch gfx942 --sort size --limit 10\n",
    .run = run,
};
