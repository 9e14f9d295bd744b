#include "tools/kiln/cli/command.h"

#include "client/connection/client.h"

#include <getopt.h>

enum { MAX_FLAGS = 20, FIRST_LONG_CODE = 0x100 };

static const struct command *running;
static bool wants_json;
static struct kiln_client *client;

static bool has_word(int argc, char **argv, const char *word)
{
    for (int i = 1; i < argc && !text_equals(argv[i], "--"); i++) {
        if (text_equals(argv[i], word))
            return true;
    }
    return false;
}

int command_run(const struct command *command, int argc, char **argv)
{
    running = command;
    wants_json = has_word(argc, argv, "--json");
    int code = 0;
    if (has_word(argc, argv, "--help") || has_word(argc, argv, "-h"))
        fputs(command->help, stdout);
    else
        code = command->run(argc, argv);
    kiln_client_close(client);

    struct kiln_error error;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return code;
    error_from_errno(&error, "cannot write the output");
    return command_report("error", &error);
}

static int refuse_option(const char *word, const struct option *options)
{
    if (optopt != 0 && !text_starts_with(word, "--"))
        return command_usage_error("unknown option '-%c'", optopt);
    AUTO_STRINGS names = {0};
    for (; options->name; options++)
        strings_add(&names, options->name);
    AUTO_FREE char *name = must_copy_bytes(word + 2, strcspn(word + 2, "="));
    const char *nearest = text_nearest(name, (const char *const *)names.items);
    if (nearest)
        return command_usage_error("unknown option '%s' (did you mean --%s?)", word, nearest);
    return command_usage_error("unknown option '%s'", word);
}

/* An option that takes one value may not be given another, since the first would be lost. */
static void take_flag(const struct flag *flag, bool is_repeated)
{
    if (flag->is_given)
        *flag->is_given = true;
    else if (flag->values)
        strings_add(flag->values, optarg);
    else if (!is_repeated || text_equals(*flag->value, optarg))
        *flag->value = optarg;
    else
        exit(command_usage_error("--%s takes one value, and was given '%.100s' and '%.100s'",
                                 flag->name, *flag->value, optarg));
}

char **command_parse(int argc, char **argv, const struct flag *flags)
{
    struct option options[MAX_FLAGS + 2] = {{"json", no_argument, NULL, 'j'}};
    struct option *next_option = options + 1;
    struct buffer short_forms = {0};
    buffer_printf(&short_forms, ":"); /* This colon leaves the reporting of mistakes to us. */
    /* getopt_long() returns a code for each option: its letter, or a number above all letters. */
    const struct flag *by_code[FIRST_LONG_CODE + MAX_FLAGS] = {0};
    for (int i = 0; flags && (flags[i].name || flags[i].letter); i++) {
        assert(i < MAX_FLAGS);
        int code = flags[i].letter ? flags[i].letter : FIRST_LONG_CODE + i;
        bool takes_value = !flags[i].is_given;
        by_code[code] = &flags[i];
        if (flags[i].name)
            *next_option++ = (struct option){flags[i].name, takes_value, NULL, code};
        if (flags[i].letter)
            buffer_printf(&short_forms, "%c%s", flags[i].letter, takes_value ? ":" : "");
    }

    AUTO_FREE char *letters = buffer_finish(&short_forms);
    bool was_given[COUNT_OF(by_code)] = {0};
    for (int code; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (code == ':')
            exit(command_usage_error("'%s' needs a value", argv[optind - 1]));
        if (code == '?')
            exit(refuse_option(argv[optind - 1], options));
        if (by_code[code])
            take_flag(by_code[code], was_given[code]);
        else
            wants_json = true;
        was_given[code] = true;
    }
    return argv + optind;
}

void command_refuse_operands(char **operands)
{
    if (*operands)
        exit(command_usage_error("unexpected '%s'", *operands));
}

bool command_wants_json(void)
{
    return wants_json;
}

int command_report(const char *label, const struct kiln_error *error)
{
    fflush(stdout);
    AUTO_FREE char *line =
        must_format("kiln: %s: %s: %s\n", label, kiln_class_name(error->kind), error->message);
    text_print(stderr, line);
    return failure_class(error->kind)->exit_code;
}

void command_warn_of_notice(const char *notice)
{
    static struct string_map shown;
    if (!notice || map_find(&shown, notice))
        return;
    map_set(&shown, notice, NULL);
    AUTO_FREE char *line = must_format("kiln: warning: %s\n", notice);
    text_print(stderr, line);
}

int command_fail(const struct kiln_error *error)
{
    if (wants_json) {
        json_auto_t *result =
            json_pack("{s:s, s:o}", "status", "error", "reason", error_to_json(error));
        command_print_json(result);
    }
    return command_report("error", error);
}

int command_usage_error(const char *format, ...)
{
    char mistake[512];
    FORMAT_INTO(mistake, format);
    struct kiln_error error;
    error_set(&error, KILN_BAD_SPEC, "%s; see 'kiln %s --help'", mistake, running->name);
    return command_fail(&error);
}

void command_require(bool ok, const struct kiln_error *error)
{
    if (!ok)
        exit(command_fail(error));
}

void command_refuse(const char *format, ...)
{
    struct kiln_error error = {.kind = KILN_BAD_SPEC};
    FORMAT_INTO(error.message, format);
    exit(command_fail(&error));
}

void command_print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
}

void command_print(const json_t *result, void (*print)(const json_t *result))
{
    (wants_json ? command_print_json : print)(result);
}

struct kiln_client *command_client(void)
{
    struct kiln_error error;
    if (!client)
        client = kiln_client_open(NULL, &error);
    command_require(client, &error);
    return client;
}

const struct hello *command_hello(void)
{
    static struct hello hello;
    const char *text = client_settings(command_client())->hello;
    if (!hello.version)
        hello_read(&hello, text, strlen(text), NULL);
    return &hello;
}

json_t *command_ask(const char *name, struct kiln_error *error)
{
    json_auto_t *command = json_pack("{s:s}", "command", name);
    return client_command(command_client(), command, error);
}

json_t *command_send(json_t *request)
{
    struct kiln_error error;
    json_t *answer = client_command(command_client(), request, &error);
    json_decref(request);
    command_require(answer, &error);
    return answer;
}

int command_send_and_print(json_t *request, void (*print)(const json_t *answer))
{
    json_auto_t *answer = command_send(request);
    command_print(answer, print);
    return 0;
}
