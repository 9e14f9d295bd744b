/* kiln disasm: prints an entry's instructions. */
#include "tools/kiln/inspect/inspect.h"

/* Returns the name of the kernel with this symbol, or for any other function, the symbol. */
static const char *name_of(const char *symbol, const json_t *kernels)
{
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const json_t *kernel = json_array_get(kernels, i);
        if (text_equals(json_get_string(kernel, "symbol"), symbol) &&
            json_get_string(kernel, "name"))
            return json_get_string(kernel, "name");
    }
    return symbol;
}

/* Gives each function its `name`, and keeps only the `wanted` one unless that is NULL. */
static void choose_functions(json_t *answer, const char *wanted)
{
    const json_t *functions = json_object_get(answer, "functions");
    AUTO_FREE const char **names = must_alloc((json_array_size(functions) + 1) * sizeof *names);
    json_auto_t *chosen = json_array();
    for (size_t i = 0; i < json_array_size(functions); i++) {
        json_t *function = json_array_get(functions, i);
        const char *symbol = json_get_string(function, "symbol");
        names[i] = name_of(symbol, json_object_get(answer, "kernels"));
        json_object_set_new(function, "name", json_string(names[i]));
        if (!wanted || text_equals(wanted, names[i]) || text_equals(wanted, symbol))
            json_array_append(chosen, function);
    }
    struct kiln_error error;
    if (wanted && json_array_size(chosen) == 0)
        command_require(fields_unknown("kernel", wanted, names, &error), &error);
    json_object_set(answer, "functions", chosen);
    json_object_del(answer, "kernels");
}

static void print_instruction(const json_t *instruction)
{
    const char *text = json_get_string(instruction, "text");
    uint64_t offset = (uint64_t)json_get_integer(instruction, "offset");
    if (json_object_get(instruction, "target"))
        print_line("%6" PRIx64 ":  %s  ; to %" PRIx64, offset, text,
                   (uint64_t)json_get_integer(instruction, "target"));
    else
        print_line("%6" PRIx64 ":  %s", offset, text);
}

static void print_functions(const json_t *answer)
{
    const json_t *functions = json_object_get(answer, "functions");
    print_line("; %.12s for %s", json_get_string(answer, "key"), json_get_string(answer, "arch"));
    for (size_t i = 0; i < json_array_size(functions); i++) {
        const json_t *function = json_array_get(functions, i);
        const json_t *instructions = json_object_get(function, "instructions");
        putchar('\n');
        print_line("%s:  ; %zu instructions, %" PRId64 " bytes", json_get_string(function, "name"),
                   json_array_size(instructions), json_get_integer(function, "bytes"));
        for (size_t line = 0; line < json_array_size(instructions); line++)
            print_instruction(json_array_get(instructions, line));
    }
}

static int run(int argc, char **argv)
{
    const char *kernel = NULL;
    const char *bundle = NULL;
    const struct flag flags[] = {{"kernel", .value = &kernel}, {"bundle", .value = &bundle}, {0}};
    const char *key = inspect_key_operand(command_parse(argc, argv, flags));
    json_auto_t *answer = command_send(inspect_new_request("disassemble", key, bundle));
    choose_functions(answer, kernel);
    command_print(answer, print_functions);
    return 0;
}

const struct command command_disasm = {
    .name = "disasm",
    .summary = "Print an entry's instructions",
    .help = "Usage: kiln disasm KEY [--kernel NAME] [--bundle FILE] [--json]\n"
            "\n"
            "Disassembles AMD code with the toolchain's comgr. KEY is a key or its first digits,\n"
            "from the cache or KILN_BUNDLES. Offsets count from each function's start.\n"
            "\n"
            "  --kernel NAME  Only this one\n"
            "  --bundle FILE  Look in this bundle alone\n"
            "\n"
            "Example:\n"
            "  kiln disasm 3f9a | grep -c v_mfma\n",
    .run = run,
};
