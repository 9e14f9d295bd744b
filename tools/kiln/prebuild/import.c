/* kiln import: a bundle's entries, into the cache. */
#include "client/base/base.h"
#include "client/connection/client.h"
#include "tools/kiln/cli/command.h"

static int run(int argc, char **argv)
{
    command_parse_json_option(argc, argv);
    if (optind + 1 != argc)
        return command_usage_error("name one bundle");
    AUTO_FREE char *path = path_resolve(NULL, argv[optind]);
    json_auto_t *command = json_pack("{s:s, s:s}", "command", "import", "path", path);
    if (!command)
        return command_usage_error("the bundle's full path is unknown, or not UTF-8 text");
    struct kiln_error error;
    json_auto_t *answer = client_command(command_client(), command, &error);
    if (!answer)
        return command_fail(&error);
    int64_t added = json_get_integer(answer, "added");
    if (command_wants_json())
        command_print_json(answer);
    else
        printf("%" PRId64 " added, %" PRId64 " already in the cache\n", added,
               json_get_integer(answer, "entries") - added);
    return 0;
}

const struct command command_import = {
    .name = "import",
    .summary = "Copy a bundle's entries into the cache",
    .help =
        "Usage: kiln import BUNDLE [--json]\n"
        "\n"
        "Adds all of a bundle's entries, or none if any part of it is damaged. They can then be\n"
        "evicted like any other. To serve a bundle where it lies, name it in KILN_BUNDLES.\n"
        "\n"
        "Example:\n"
        "  kiln import kernels.db\n",
    .run = run,
};
