/* kiln exec: runs a program with the drop-in hipRTC preloaded. */
#include "client/base/paths.h"
#include "tools/kiln/cli/command.h"

/* These are the exit codes that env and the shell use. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* The drop-in goes last in LD_PRELOAD, since a sanitizer or an allocator must stay first. */
static bool preload(struct kiln_error *error)
{
    AUTO_FREE char *library = must(paths_installed("lib/libkiln-hiprtc.so"));
    if (!file_is_regular(library))
        return error_set(error, KILN_IO_ERROR, "%s is missing; install Kiln again", library);
    if (strpbrk(library, ": "))
        return error_set(error, KILN_IO_ERROR,
                         "LD_PRELOAD cannot name '%s'; move Kiln to a path with no space or colon",
                         library);
    const char *earlier = getenv("LD_PRELOAD");
    if (earlier && strstr(earlier, library))
        return true;
    AUTO_FREE char *list =
        earlier && *earlier ? must_format("%s:%s", earlier, library) : must_copy(library);
    return setenv("LD_PRELOAD", list, 1) == 0 || error_no_memory(error);
}

static int run(int argc, char **argv)
{
    bool has_dashes = argc > 1 && text_equals(argv[1], "--");
    char **program = argv + 1 + has_dashes;
    if (!*program)
        return command_usage_error("give a program to run");
    if (!has_dashes && program[0][0] == '-')
        return command_usage_error("unknown option '%s'", program[0]);
    /* Report a bad setting now. The drop-in would only pass every call to the real library. */
    command_client();
    struct kiln_error error;
    command_require(preload(&error), &error);
    execvp(program[0], program);
    int code = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    error_from_errno(&error, "cannot run %s", program[0]);
    command_report("error", &error);
    return code;
}

const struct command command_exec = {
    .name = "exec",
    .summary = "Run a program, and serve its hipRTC calls from the cache",
    .help =
        "Usage: kiln exec -- PROGRAM [ARGUMENT...]\n"
        "\n"
        "Runs the program with the drop-in hipRTC in LD_PRELOAD. It and its children get the\n"
        "cache, parallel compiles and crash isolation, from the ROCm that they load themselves.\n"
        "What Kiln cannot serve goes to the real library, and 'kiln stats' counts it.\n"
        "\n"
        "The exit code is the program's; 126 if it cannot be run, 127 if it is not found.\n"
        "\n"
        "Example:\n"
        "  kiln exec -- python3 train.py\n",
    .run = run,
};
