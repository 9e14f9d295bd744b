/* The subcommands of `kiln`, and what they share. All of this belongs to the main thread. Unless a
 * function takes an `error`, it reports its own failure and ends the program. */
#pragma once

#include "client/protocol/hello.h"
#include "tools/kiln/cli/output.h"

struct command {
    const char *name;
    const char *summary;               /* One line for `kiln --help`. */
    const char *help;                  /* Usage, options and an example. */
    int (*run)(int argc, char **argv); /* argv[0] is the command's name. Returns the exit code. */
};

/* Each command is defined in a file of its own, and listed here and in main.c. */
extern const struct command command_compile, command_run_kernel, command_verify, command_prebuild,
    command_export, command_import, command_ls, command_show, command_disasm, command_why,
    command_stats, command_rm, command_block, command_unblock, command_gc, command_fsck,
    command_templates, command_arches, command_exec, command_cc, command_env, command_doctor,
    command_stop;

/* Answers --help, or runs the command. Returns the exit code. */
int command_run(const struct command *command, int argc, char **argv);

/* One option of a command. Exactly one of the three pointers says where the option goes. */
struct flag {
    const char *name;       /* The long form, or NULL. A row with neither form ends a table. */
    const char **value;     /* Such an option has a long form, and is refused a second value. */
    struct strings *values; /* This is for an option that may be repeated. */
    bool *is_given;         /* This is for an option that takes no value. */
    char letter;            /* The short form, or 0. */
};

/* Parses --json and `flags`, which may be NULL. Returns the operands, which end with NULL. */
char **command_parse(int argc, char **argv, const struct flag *flags);

/* Ends the program with exit code 2 if there is any operand. */
void command_refuse_operands(char **operands);

/* Whether --json was given. This is known before parsing, so that early errors are JSON too. */
bool command_wants_json(void);

/* Prints "kiln: LABEL: class: message" on standard error, and returns the class's exit code. */
int command_report(const char *label, const struct kiln_error *error);

/* Warns of a result's `notice` on standard error, once for each text. Accepts NULL. */
void command_warn_of_notice(const char *notice);

/* Reports an error, as JSON too if that is wanted, and returns its class's exit code. */
int command_fail(const struct kiln_error *error);

/* Like command_fail(), for a mistake on the command line. */
__attribute__((format(printf, 1, 2))) int command_usage_error(const char *format, ...);

/* Unless `ok`, ends the program with what command_fail() reports. */
void command_require(bool ok, const struct kiln_error *error);

/* Ends the program with an error of the class bad_spec. */
__attribute__((format(printf, 1, 2))) void command_refuse(const char *format, ...);

void command_print_json(const json_t *value);

/* Prints a result as JSON if that is wanted, and otherwise with `print`. */
void command_print(const json_t *result, void (*print)(const json_t *result));

/* Returns the program's one client. */
struct kiln_client *command_client(void);

/* Returns that client's settings, as it tells them to the daemon. */
const struct hello *command_hello(void);

/* Sends the daemon a command that has no arguments. The caller releases the answer. */
json_t *command_ask(const char *name, struct kiln_error *error);

/* Sends the daemon any command, which it releases. The caller releases the answer. */
json_t *command_send(json_t *request);

/* Does the same, and prints the answer with command_print(). Returns the exit code. */
int command_send_and_print(json_t *request, void (*print)(const json_t *answer));
