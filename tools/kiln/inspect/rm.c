/* kiln rm: entries by key or by filter. */
#include "client/base/base.h"
#include "tools/kiln/cli/words.h"
#include "tools/kiln/inspect/browse.h"
#include "tools/kiln/inspect/filter.h"

static void print_removed(const json_t *answer)
{
    const json_t *keys = json_object_get(answer, "keys");
    if (json_array_size(keys) == 1)
        words_print_line("removed %.12s", json_string_value(json_array_get(keys, 0)));
    else
        printf("removed %zu entries\n", json_array_size(keys));
}

static json_t *choose_by_filter(struct listing *listing, struct kiln_error *error)
{
    json_auto_t *blocks = browse_blocks(error);
    struct readers readers = {0};
    json_auto_t *keys = NULL;
    listing->blocks = blocks;
    listing->reverse = true; /* The last to go are the ones that keep tombstones. */
    bool read = blocks && browse_open_one(&readers, NULL, error);
    if (read && readers.count > 0) {
        keys = listing_keys(readers.items[0].sql, listing);
        read = sql_check(readers.items[0].sql, error);
    }
    readers_clear(&readers);
    if (!read)
        return NULL;
    return keys ? json_incref(keys) : json_array();
}

static json_t *choose(int argc, char **argv, struct listing *listing, struct kiln_error *error)
{
    static const struct option options[] = {FILTER_OPTIONS, {"json", no_argument, NULL, 'j'}, {0}};
    bool has_filter = false;
    for (int letter; (letter = command_next_option(argc, argv, "", options)) != -1;) {
        has_filter |= letter != 'j';
        if (!filter_take_option(listing, letter, error))
            return NULL;
    }
    if (has_filter == (optind < argc)) {
        error_set(error, KILN_BAD_SPEC, "give either keys or filters; see 'kiln rm --help'");
        return NULL;
    }
    json_t *keys = has_filter ? choose_by_filter(listing, error) : json_array();
    for (int i = optind; i < argc; i++)
        json_array_append_new(keys, text_to_json(argv[i]));
    return keys;
}

static int run(int argc, char **argv)
{
    struct listing listing = {0};
    struct kiln_error error;
    json_t *keys = choose(argc, argv, &listing, &error);
    filter_clear(&listing);
    if (!keys)
        return command_fail(&error);
    json_auto_t *request = json_pack("{s:s, s:o}", "command", "remove", "keys", keys);
    return browse_ask(request, print_removed);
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
