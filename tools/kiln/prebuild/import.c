/* kiln import: copies a bundle's entries into the cache. */
#include "tools/kiln/cli/command.h"

static void print_outcome(const json_t *answer)
{
    int64_t added = json_get_integer(answer, "added");
    printf("%" PRId64 " added, %" PRId64 " already in the cache\n", added,
           json_get_integer(answer, "entries") - added);
}

static int run(int argc, char **argv)
{
    char **paths = command_parse(argc, argv, NULL);
    if (!paths[0] || paths[1])
        return command_usage_error("name one bundle");
    AUTO_FREE char *path = path_resolve(NULL, paths[0]);
    json_t *command = json_pack("{s:s, s:s}", "command", "import", "path", path);
    if (!command)
        return command_usage_error("the bundle's full path is unknown, or not UTF-8 text");
    return command_send_and_print(command, print_outcome);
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
