/* kiln rm: removes entries by key or by filter. */
#include "tools/kiln/inspect/listing.h"

static void print_removed(const json_t *answer)
{
    const json_t *keys = json_object_get(answer, "keys");
    if (json_array_size(keys) == 1)
        print_line("removed %.12s", json_string_value(json_array_get(keys, 0)));
    else
        printf("removed %zu entries\n", json_array_size(keys));
}

static int run(int argc, char **argv)
{
    /* The most recently used are removed last, so that they are the ones that keep tombstones. */
    AUTO_LISTING listing = {.reverse = true};
    char **named = command_parse(argc, argv, (const struct flag[]){FILTER_FLAGS(listing), {0}});
    bool has_filter = listing.arches.count || listing.templates.count || listing.statuses.count ||
                      listing.name || listing.older_than || listing.newer_than;
    if (has_filter == (*named != NULL))
        return command_usage_error("give either keys or filters");
    AUTO_KEYS chosen = {0};
    if (has_filter)
        listing_add_keys(&listing, &chosen);
    readers_clear(&listing.readers);

    json_t *keys = codec_write(&key_list_codec, &chosen);
    for (; *named; named++)
        json_array_append_new(keys, text_to_json(*named));
    json_t *request = json_pack("{s:s, s:o}", "command", "remove", "keys", keys);
    return command_send_and_print(request, print_removed);
}

const struct command command_rm = {
    .name = "rm",
    .summary = "Remove entries from the cache",
    .help = "Usage: kiln rm KEY... | FILTER...  [--json]\n"
            "\n"
            "The next request gets them again, from a bundle, the remote or the compiler. To stop\n"
            "a kernel from being served, use 'kiln block'. If a key is wrong, nothing is removed.\n"
            "\n" FILTER_HELP "\n"
            "Example:\n"
            "  kiln rm --status failed --arch gfx942\n",
    .run = run,
};
