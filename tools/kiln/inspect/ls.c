/* kiln ls. Rows go straight to text, since there may be a hundred thousand. */
#include "client/base/base.h"
#include "tools/kiln/cli/words.h"
#include "tools/kiln/inspect/browse.h"
#include "tools/kiln/inspect/filter.h"

#include <stdio_ext.h>

struct output {
    FILE *stream;
    int64_t count;
    int target_width;
};

static void write_line(const struct listing_row *row, void *context)
{
    struct output *output = context;
    if (output->count++ == 0)
        fprintf(output->stream, "%-12s  %-*s  %-7s  %10s  %7s  %7s  KERNEL\n", "KEY",
                output->target_width, "TARGET", "STATUS", "SIZE", "HITS", "USED");
    const char *name = row->family ? row->variant : row->name;
    const char *settings = row->settings ? row->settings : "";
    words_write_line(output->stream, "%.12s  %-*s  %-7s  %10s  %7" PRId64 "  %7s  %s%s%s%s%s%s%s",
                     digest_to_hex(&row->key).text, output->target_width, row->arch,
                     listing_status_names[row->status], words_for_bytes(row->bytes).text, row->hits,
                     words_for_age(row->used_ms).text, row->family ? row->family : "",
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

static bool write_rows(struct sql *sql, const struct listing *listing, struct output *output,
                       struct kiln_error *error)
{
    if (!command_wants_json()) {
        int64_t longest = sql_run(sql, "SELECT max(length(arch)) FROM entries", "");
        output->target_width = (int)MAX(MIN(longest, TARGET_ID_SIZE), 6);
    }
    listing_visit(sql, listing, command_wants_json() ? write_object : write_line, output);
    return sql_check(sql, error) ||
           error_set(error, error->kind, "%s; see 'kiln fsck'", error->message);
}

/* The text is gathered first: while a pager held the store open, its log could only grow. */
static bool list(const struct readers *readers, const struct listing *listing,
                 struct kiln_error *error)
{
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    struct output output = {.stream = must(open_memstream(&text, &size))};
    __fsetlocking(output.stream, FSETLOCKING_BYCALLER);
    bool read = readers->count == 0 || write_rows(readers->items[0].sql, listing, &output, error);
    fclose(output.stream);
    if (!read)
        return false;
    fwrite(must(text), 1, size, stdout);
    if (command_wants_json())
        puts(output.count > 0 ? "\n]" : "[]");
    else if (output.count == 0)
        fputs("kiln: no entries\n", stderr);
    return true;
}

static bool take_option(struct listing *listing, int letter, struct kiln_error *error)
{
    listing->reverse = listing->reverse || letter == 'r';
    if (letter == 's')
        return filter_find_word("order", optarg, listing_order_names, &listing->order, error);
    if (letter == 'n')
        return (text_to_integer(optarg, &listing->limit) && listing->limit > 0) ||
               error_set(error, KILN_BAD_SPEC, "--limit is '%s'; expected 1 or more", optarg);
    return filter_take_option(listing, letter, error);
}

static bool parse(int argc, char **argv, struct listing *listing, const char **bundle,
                  struct kiln_error *error)
{
    static const struct option options[] = {
        FILTER_OPTIONS,
        {"sort", required_argument, NULL, 's'},
        {"reverse", no_argument, NULL, 'r'},
        {"limit", required_argument, NULL, 'n'},
        {"bundle", required_argument, NULL, 'b'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    for (int letter; (letter = command_next_option(argc, argv, "rn:", options)) != -1;) {
        if (letter == 'b')
            *bundle = optarg;
        else if (!take_option(listing, letter, error))
            return false;
    }
    if (optind < argc)
        return error_set(error, KILN_BAD_SPEC,
                         "unexpected '%s'; give it after --bundle, --template or --name",
                         argv[optind]);
    return !*bundle || filter_suits_bundle(listing, error);
}

static int run(int argc, char **argv)
{
    struct listing listing = {0};
    struct readers readers = {0};
    struct kiln_error error;
    const char *bundle = NULL;
    bool parsed = parse(argc, argv, &listing, &bundle, &error);
    json_auto_t *blocks = parsed ? browse_blocks(&error) : NULL;
    listing.blocks = blocks;
    bool listed =
        blocks && browse_open_one(&readers, bundle, &error) && list(&readers, &listing, &error);
    readers_clear(&readers);
    filter_clear(&listing);
    return listed ? 0 : command_fail(&error);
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
