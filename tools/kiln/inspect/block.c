/* kiln block and kiln unblock: the off switch for a kernel that gives wrong numbers. */
#include "tools/kiln/inspect/inspect.h"

static int list_blocks(void)
{
    AUTO_BLOCK_LIST *blocks = inspect_load_blocks();
    json_auto_t *list = codec_write(&block_list_codec, blocks);
    if (command_wants_json()) {
        command_print_json(list);
        return 0;
    }
    struct table *table = TABLE_NEW("KEY", "TARGET", "CLASS", ">AGE", "KERNEL", "MESSAGE");
    for (size_t i = 0; i < blocks->count; i++) {
        const struct block *block = &blocks->items[i];
        AUTO_FREE char *title = format_kernel(json_array_get(list, i));
        table_add(table, "%.12s", digest_to_hex(&block->fingerprints.of[FINGERPRINT_KEY]).text);
        table_add(table, "%s", block->arch ? block->arch : "");
        table_add(table, "%s", block->class ? block->class : "");
        table_add(table, "%s", format_age(block->created_ms).text);
        table_add(table, "%s", title);
        table_add(table, "%s", block->message ? block->message : "");
    }
    table_finish(table);
    return 0;
}

static void announce(const char *verb, const json_t *block)
{
    AUTO_FREE char *title = format_kernel(block);
    const char *arch = json_get_string(block, "arch");
    if (arch)
        print_line("%s %.12s: %s for %s", verb, json_get_string(block, "key"), title, arch);
    else
        print_line("%s %.12s", verb, json_get_string(block, "key"));
}

static int send_block(json_t *request)
{
    json_auto_t *block = command_send(request);
    if (json_object_get(block, "unsaved")) {
        struct kiln_error error;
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
    const char *message = NULL;
    const char *bundle = NULL;
    bool force = false;
    bool lists = false;
    const struct flag flags[] = {
        {"message", .value = &message, .letter = 'm'},
        {"bundle", .value = &bundle},
        {"force", .is_given = &force},
        {"list", .is_given = &lists},
        {0},
    };
    char **operands = command_parse(argc, argv, flags);
    if (lists) {
        command_refuse_operands(operands);
        return list_blocks();
    }
    json_t *request = inspect_new_request("block", inspect_key_operand(operands), bundle);
    json_object_set_new(request, "message", text_to_json(message));
    json_object_set_new(request, "force", json_boolean(force));
    return send_block(request);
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
        print_line("%.12s is not blocked", json_get_string(answer, "key"));
}

static int run_unblock(int argc, char **argv)
{
    const char *key = inspect_key_operand(command_parse(argc, argv, NULL));
    return command_send_and_print(inspect_new_request("unblock", key, NULL), print_lifted);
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
