/* The `kiln` program: finds the subcommand that the first argument names, and runs it. */
#include "tools/kiln/cli/command.h"

static const struct command *const commands[] = {
    &command_compile, &command_run_kernel, &command_verify, &command_prebuild, &command_export,
    &command_import,  &command_ls,         &command_show,   &command_disasm,   &command_why,
    &command_stats,   &command_rm,         &command_block,  &command_unblock,  &command_gc,
    &command_fsck,    &command_templates,  &command_arches, &command_exec,     &command_cc,
    &command_env,     &command_doctor,     &command_stop,
};

static void print_help(FILE *stream)
{
    fputs("Usage: kiln COMMAND [ARGUMENT...]\n\n"
          "Compiles GPU kernels on demand, once, through a daemon that starts by itself.\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'kiln COMMAND --help' says more. Every command that reports takes --json.\n\n"
          "Example:\n"
          "  kiln compile group_norm dtype=f16 --arch gfx942\n",
          stream);
}

static const struct command *find_command(const char *name)
{
    const char *names[COUNT_OF(commands) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (text_equals(commands[i]->name, name))
            return commands[i];
        names[i] = commands[i]->name;
    }
    struct kiln_error error;
    fields_unknown("command", name, names, &error);
    exit(command_fail(&error));
}

int main(int argc, char **argv)
{
    must_allocate_json();
    if (argc < 2) {
        print_help(stderr);
        return 2;
    }
    if (text_equals(argv[1], "--version")) {
        puts("kiln " KILN_VERSION);
        return 0;
    }
    bool asks_for_help = text_equals(argv[1], "--help") || text_equals(argv[1], "-h") ||
                         text_equals(argv[1], "help");
    if (asks_for_help && argc == 2) {
        print_help(stdout);
        return 0;
    }
    const struct command *command = find_command(argv[asks_for_help ? 2 : 1]);
    if (asks_for_help)
        return fputs(command->help, stdout) < 0;
    return command_run(command, argc - 1, argv + 1);
}
