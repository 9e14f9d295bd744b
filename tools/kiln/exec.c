/* kiln exec, kiln cc and kiln env: the variables that send a program's own builds through Kiln. */
#include "client/base/codec.h"
#include "client/base/paths.h"
#include "client/cc/real_compiler.h"
#include "client/protocol/cc_spec.h"
#include "tools/kiln/cli/command.h"

/* These are the exit codes that env and the shell use. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Returns the path of one of Kiln's files, to be put in a variable that `separators` divide. */
static char *find_installed(const char *relative, const char *variable, const char *separators)
{
    char *path = must(paths_installed(relative));
    struct kiln_error error = {0};
    if (stamp_of_path(path).kind == STAMP_ABSENT)
        error_set(&error, KILN_IO_ERROR, "%s is missing; install Kiln again", path);
    else if (strpbrk(path, separators))
        error_set(&error, KILN_IO_ERROR,
                  "%s cannot name '%s'; move Kiln to a path with no space or colon", variable,
                  path);
    command_require(error.kind == KILN_CLASS_NONE, &error);
    return path;
}

static void add_to_list(struct string_map *variables, const char *name, const char *item,
                        bool goes_first)
{
    const char *earlier = variable_get(name);
    AUTO_FREE char *framed = must_format(":%s:", earlier ? earlier : item);
    AUTO_FREE char *wanted = must_format(":%s:", item);
    AUTO_FREE char *list = NULL;
    if (goes_first ? text_starts_with(framed, wanted) : strstr(framed, wanted) != NULL)
        list = must_copy(earlier ? earlier : item);
    else
        list = must_format("%s:%s", goes_first ? item : earlier, goes_first ? earlier : item);
    map_set(variables, name, list);
}

/* hipcc runs the clang++ in HIP_CLANG_PATH. The stand-in goes on to the one that was there. */
static void add_stand_in(struct string_map *variables, const char *hipcc)
{
    AUTO_FREE char *folder = find_installed(CC_STAND_IN_FOLDER, "HIP_CLANG_PATH", " ");
    const char *earlier = real_compiler_users_folder();
    if (earlier)
        map_set(variables, "KILN_CLANG_PATH", earlier);
    map_set(variables, "HIP_CLANG_PATH", folder);
    /* hipcc would start clang once more, only to learn this. That takes a quarter of a hit. */
    if (!variable_get("HIP_PLATFORM") && real_compiler_exists(hipcc))
        map_set(variables, "HIP_PLATFORM", "amd");
}

static struct string_map list_variables(void)
{
    struct string_map variables = {0};
    add_stand_in(&variables, NULL);
    /* The drop-in goes last, since a sanitizer or an allocator must stay first. */
    AUTO_FREE char *drop_in = find_installed("lib/libkiln-hiprtc.so", "LD_PRELOAD", ": ");
    add_to_list(&variables, "LD_PRELOAD", drop_in, false);
    /* Python runs only the first sitecustomize that it finds. Kiln's then runs the next. */
    AUTO_FREE char *hook = find_installed("share/kiln/python", "PYTHONPATH", ":");
    add_to_list(&variables, "PYTHONPATH", hook, true);
    return variables;
}

/* Returns only if the program cannot be run. */
static int become(char **program, const struct string_map *variables)
{
    struct kiln_error error;
    MAP_FOR_EACH (variable, variables)
        command_require(setenv(variable->key, variable->value, 1) == 0 || error_no_memory(&error),
                        &error);
    execvp(program[0], program);
    int code = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    error_from_errno(&error, "cannot run %s", program[0]);
    command_report("error", &error);
    return code;
}

static int run_exec(int argc, char **argv)
{
    bool has_dashes = argc > 1 && text_equals(argv[1], "--");
    char **program = argv + 1 + has_dashes;
    if (!*program)
        return command_usage_error("give a program to run");
    if (!has_dashes && program[0][0] == '-')
        return command_usage_error("unknown option '%s'", program[0]);
    /* Report a bad setting now. Otherwise every build would only go to the real compiler. */
    command_client();
    AUTO_MAP variables = list_variables();
    return become(program, &variables);
}

const struct command command_exec = {
    .name = "exec",
    .summary = "Run a program, and serve its hipcc, Triton and hipRTC builds",
    .help = "Usage: kiln exec -- PROGRAM [ARGUMENT...]\n"
            "\n"
            "Runs the program with the variables of 'kiln env'. Its own builds, and those of its\n"
            "children, then get the cache, parallel compiles and crash isolation, from their own\n"
            "compilers. What Kiln cannot serve goes to the real compiler, and 'kiln stats' counts\n"
            "it.\n"
            "\n"
            "The exit code is the program's; 126 if it cannot be run, 127 if it is not found.\n"
            "\n"
            "Example:\n"
            "  kiln exec -- python3 -m their.server\n",
    .run = run_exec,
};

static int run_cc(int argc, char **argv)
{
    if (argc < 2 || argv[1][0] == '-')
        return command_usage_error("give a compiler and its arguments");
    AUTO_MAP variables = {0};
    if (text_starts_with(path_name(argv[1]), "hipcc")) {
        add_stand_in(&variables, argv[1]);
        return become(argv + 1, &variables);
    }
    AUTO_FREE char *launcher = find_installed(CC_STAND_IN, "", "");
    argv[0] = launcher;
    return become(argv, &variables);
}

const struct command command_cc = {
    .name = "cc",
    .summary = "Run one command of hipcc or clang through the cache",
    .help =
        "Usage: kiln cc COMPILER [ARGUMENT...]\n"
        "\n"
        "Launches a compiler, as ccache does. Kiln serves -c of one HIP or CUDA source, and the\n"
        "questions that a build asks of its compiler. Anything else goes to the real compiler,\n"
        "and 'kiln stats' counts it. The exit code is the compiler's.\n"
        "\n"
        "Example:\n"
        "  kiln cc hipcc -c saxpy.hip --offload-arch=gfx942\n",
    .run = run_cc,
};

/* A value is quoted only if it must be, in the way that a shell and a Dockerfile both read. */
static void print_variables(const json_t *variables)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)variables, name, value) {
        const char *text = json_string_value(value);
        AUTO_FREE char *escaped = must(text_replace(text, "'", "'\\''"));
        bool is_plain = text_consists_of(text, TEXT_NAME_CHARACTERS "/:.,+-@");
        printf(is_plain ? "%s=%s\n" : "%s='%s'\n", name, escaped);
    }
}

static int run_env(int argc, char **argv)
{
    command_refuse_operands(command_parse(argc, argv, NULL));
    AUTO_MAP variables = list_variables();
    json_auto_t *fields = codec_write(&map_codec, &variables);
    command_print(fields, print_variables);
    return 0;
}

const struct command command_env = {
    .name = "env",
    .summary = "Print the variables that 'kiln exec' sets",
    .help = "Usage: kiln env [--json]\n"
            "\n"
            "Prints NAME=VALUE for each variable that sends hipcc's, Triton's and hipRTC's builds\n"
            "through Kiln. A list keeps what it holds now. In a Dockerfile, put ENV before each\n"
            "line.\n"
            "\n"
            "Example:\n"
            "  kiln env\n",
    .run = run_env,
};
