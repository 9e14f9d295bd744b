/* kiln export: entries of the cache, as a bundle. */
#include "tools/kiln/prebuild/export.h"

#include "cache/bundle/bundle.h"
#include "client/base/base.h"
#include "client/base/stamp.h"
#include "tools/kiln/cli/words.h"
#include "tools/kiln/inspect/browse.h"
#include "tools/kiln/inspect/filter.h"

static json_t *write_bundle(const char *path, const json_t *keys, const struct readers *readers,
                            struct kiln_error *error)
{
    json_int_t entries = bundle_write(path, keys, readers, error);
    if (entries < 0)
        return NULL;
    return json_pack("{s:o, s:I, s:I}", "path", text_to_json(path), "entries", entries, "bytes",
                     (json_int_t)stamp_of_path(path).size);
}

json_t *export_keys(const char *path, const json_t *keys, struct kiln_error *error)
{
    struct readers readers;
    json_t *bundle =
        browse_open_all(&readers, NULL, error) ? write_bundle(path, keys, &readers, error) : NULL;
    readers_clear(&readers);
    return bundle;
}

void export_print(const json_t *bundle)
{
    int entries = (int)json_get_integer(bundle, "entries");
    words_print_line("wrote %s: %d %s, %s", json_get_string(bundle, "path"), entries,
                     entries == 1 ? "entry" : "entries",
                     words_for_bytes(json_get_integer(bundle, "bytes")).text);
}

static bool parse(int argc, char **argv, struct listing *listing, const char **source,
                  struct kiln_error *error)
{
    static const struct option options[] = {
        FILTER_OPTIONS,
        {"bundle", required_argument, NULL, 'b'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    for (int letter; (letter = command_next_option(argc, argv, "", options)) != -1;) {
        if (letter == 'b')
            *source = optarg;
        else if (!filter_take_option(listing, letter, error))
            return false;
    }
    /* A block does not travel, so elsewhere a blocked kernel would be served. */
    if (listing->statuses == 0)
        listing->statuses = 1U << LISTING_OK | 1U << LISTING_FAILED;
    if (optind + 1 != argc)
        return error_set(error, KILN_BAD_SPEC,
                         "name one bundle to write; see 'kiln export --help'");
    return !*source || filter_suits_bundle(listing, error);
}

static json_t *export_listed(const char *path, const struct readers *readers,
                             const struct listing *listing, struct kiln_error *error)
{
    struct sql *sql = readers->count > 0 ? readers->items[0].sql : NULL;
    json_auto_t *keys = sql ? listing_keys(sql, listing) : NULL;
    if (sql && !sql_check(sql, error))
        return NULL;
    if (json_array_size(keys) > 0)
        return write_bundle(path, keys, readers, error);
    error_set(error, KILN_BAD_SPEC, "no entry matches, so %s is not written; see 'kiln ls'", path);
    return NULL;
}

static int run(int argc, char **argv)
{
    struct listing listing = {0};
    struct readers readers = {0};
    struct kiln_error error;
    const char *source = NULL;
    json_auto_t *blocks =
        parse(argc, argv, &listing, &source, &error) ? browse_blocks(&error) : NULL;
    listing.blocks = blocks;
    json_auto_t *bundle = blocks && browse_open_one(&readers, source, &error)
                              ? export_listed(argv[optind], &readers, &listing, &error)
                              : NULL;
    readers_clear(&readers);
    filter_clear(&listing);
    if (!bundle)
        return command_fail(&error);
    (command_wants_json() ? command_print_json : export_print)(bundle);
    return 0;
}

const struct command command_export = {
    .name = "export",
    .summary = "Write entries of the cache as a bundle",
    .help = "Usage: kiln export BUNDLE [OPTION...]\n"
            "\n"
            "Writes what 'kiln ls' lists with the same options: objects and remembered failures.\n"
            "Blocked kernels are left out, unless --status names them.\n"
            "\n" FILTER_HELP
            "  --bundle FILE      Take the entries from this bundle instead of the cache\n"
            "  --json             Print the result as JSON\n"
            "\n"
            "Example:\n"
            "  kiln export mi300.db --arch gfx942 --newer-than 7d\n",
    .run = run,
};
