/* kiln block and kiln unblock: the off switch for a kernel that gives wrong numbers. */
#include "client/base/base.h"
#include "client/connection/client.h"
#include "tools/kiln/cli/table.h"
#include "tools/kiln/cli/words.h"
#include "tools/kiln/inspect/browse.h"

static void add_text(struct table *table, const json_t *block, const char *field)
{
    const char *text = json_get_string(block, field);
    table_add(table, "%s", text ? text : "");
}

static void print_blocks(const json_t *blocks)
{
    struct table *table = table_new(
        (const char *const[]){"KEY", "TARGET", "CLASS", ">AGE", "KERNEL", "MESSAGE", NULL});
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        AUTO_FREE char *title = words_for_kernel(block);
        table_add(table, "%.12s", json_get_string(block, "key"));
        add_text(table, block, "arch");
        add_text(table, block, "class");
        table_add(table, "%s", words_for_age(json_get_integer(block, "created_ms")).text);
        table_add(table, "%s", title);
        add_text(table, block, "message");
    }
    table_finish(table);
}

static int list_blocks(void)
{
    struct kiln_error error;
    json_auto_t *blocks = browse_blocks(&error);
    if (!blocks)
        return command_fail(&error);
    (command_wants_json() ? command_print_json : print_blocks)(blocks_all(blocks));
    return 0;
}

static void announce(const char *verb, const json_t *block)
{
    AUTO_FREE char *title = words_for_kernel(block);
    const char *arch = json_get_string(block, "arch");
    if (arch)
        words_print_line("%s %.12s: %s for %s", verb, json_get_string(block, "key"), title, arch);
    else
        words_print_line("%s %.12s", verb, json_get_string(block, "key"));
}

static int impose(json_t *request)
{
    struct kiln_error error;
    json_auto_t *block = client_command(command_client(), request, &error);
    if (!block)
        return command_fail(&error);
    if (json_object_get(block, "unsaved")) {
        error_from_json(&error, json_object_get(block, "unsaved"));
        error_prefix(&error, "the block holds only until the daemon stops");
        return command_fail(&error);
    }
    if (command_wants_json())
        command_print_json(block);
    else
        announce("blocked", block);
    if (text_equals(json_get_string(block, "variant"), "reference"))
        fputs("kiln: warning: that is a last rung, so requests that reach it now fail\n", stderr);
    return 0;
}

static int run_block(int argc, char **argv)
{
    static const struct option options[] = {
        {"message", required_argument, NULL, 'm'}, {"bundle", required_argument, NULL, 'b'},
        {"force", no_argument, NULL, 'f'},         {"list", no_argument, NULL, 'l'},
        {"json", no_argument, NULL, 'j'},          {0},
    };
    json_auto_t *request = json_pack("{s:s}", "command", "block");
    bool lists = false;
    for (int letter; (letter = command_next_option(argc, argv, "m:", options)) != -1;) {
        if (letter == 'm')
            json_object_set_new(request, "message", text_to_json(optarg));
        if (letter == 'b')
            json_object_set_new(request, "bundle", browse_path(optarg));
        if (letter == 'f')
            json_object_set_new(request, "force", json_true());
        lists = lists || letter == 'l';
    }
    if (lists)
        return optind < argc ? command_usage_error("unexpected '%s'", argv[optind]) : list_blocks();
    json_object_set_new(request, "key", text_to_json(browse_key_operand(argc, argv)));
    return impose(request);
}

const struct command command_block = {
    .name = "block",
    .summary = "Stop serving a kernel, so that the next rung does",
    .help = "Usage: kiln block KEY [-m TEXT] [--bundle FILE] [--force] [--json]\n"
            "       kiln block --list [--json]\n"
            "\n"
            "The block holds until 'kiln unblock', over the store, bundles and the remote. It\n"
            "also covers the same kernel under any other key: from another toolchain, with other\n"
            "headers, or for other features of the same processor.\n"
            "\n"
            "  -m, --message TEXT  Why; every fallback repeats it\n"
            "  --bundle FILE       Look the key up in this bundle\n"
            "  --force             Block a whole key that is not here; only that key is covered\n"
            "  --list              List the blocks\n"
            "\n"
            "Example:\n"
            "  kiln block 3f9a -m 'NaN at 4096 channels'\n",
    .run = run_block,
};

static void print_lifted(const json_t *answer)
{
    const json_t *lifted = json_object_get(answer, "lifted");
    for (size_t i = 0; i < json_array_size(lifted); i++)
        announce("unblocked", json_array_get(lifted, i));
    if (json_array_size(lifted) == 0)
        words_print_line("%.12s is not blocked", json_get_string(answer, "key"));
}

static int run_unblock(int argc, char **argv)
{
    command_parse_json_option(argc, argv);
    json_auto_t *request = json_pack("{s:s, s:o}", "command", "unblock", "key",
                                     text_to_json(browse_key_operand(argc, argv)));
    return browse_ask(request, print_lifted);
}

const struct command command_unblock = {
    .name = "unblock",
    .summary = "Serve a blocked kernel again",
    .help = "Usage: kiln unblock KEY [--json]\n"
            "\n"
            "Lifts every block that covers the kernel, a failed verification's too.\n"
            "'kiln block --list' shows them.\n"
            "\n"
            "Example:\n"
            "  kiln unblock 3f9a\n",
    .run = run_unblock,
};
