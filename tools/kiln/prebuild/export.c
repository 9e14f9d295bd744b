/* kiln export: writes entries of the cache as a bundle. */
#include "tools/kiln/prebuild/export.h"

#include "cache/bundle/bundle.h"
#include "tools/kiln/inspect/listing.h"

static json_t *write_bundle(const char *path, struct key_list *keys, const struct readers *readers,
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
    AUTO_KEYS list = {0};
    AUTO_READERS readers = {0};
    if (!codec_read(&key_list_codec, keys, &list, error) ||
        !inspect_open_all(&readers, NULL, error))
        return NULL;
    return write_bundle(path, &list, &readers, error);
}

void export_print(const json_t *bundle)
{
    int entries = (int)json_get_integer(bundle, "entries");
    words_print_line("wrote %s: %d %s, %s", json_get_string(bundle, "path"), entries,
                     entries == 1 ? "entry" : "entries",
                     format_bytes(json_get_integer(bundle, "bytes")).text);
}

static json_t *export_listed(const char *path, struct listing *listing, struct kiln_error *error)
{
    /* Blocks are not exported, so a blocked kernel would be served wherever the bundle goes. */
    if (listing->statuses.count == 0)
        strings_add(&listing->statuses, "ok,failed");
    AUTO_KEYS keys = {0};
    if (!listing_keys(listing, &keys, error))
        return NULL;
    if (keys.count > 0)
        return write_bundle(path, &keys, &listing->readers, error);
    error_set(error, KILN_BAD_SPEC, "no entry matches, so %s is not written; see 'kiln ls'", path);
    return NULL;
}

static int run(int argc, char **argv)
{
    AUTO_LISTING listing = {0};
    const struct flag flags[] = {FILTER_FLAGS(listing), {"bundle", .value = &listing.bundle}, {0}};
    char **paths = command_parse(argc, argv, flags);
    if (!paths[0] || paths[1])
        return command_usage_error("name one bundle to write");
    struct kiln_error error;
    json_auto_t *bundle = export_listed(paths[0], &listing, &error);
    return inspect_print(bundle, export_print, &error);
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
