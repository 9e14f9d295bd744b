/* The subcommands of `kiln`, and what they share. Each defines one struct command in its file. */
#pragma once

#include "client/protocol/hello.h"

#include <getopt.h>
#include <jansson.h>

struct command {
    const char *name;
    const char *summary;               /* One line for `kiln --help`. */
    const char *help;                  /* Usage, options and an example. */
    int (*run)(int argc, char **argv); /* argv[0] is the command's name. Returns the exit code. */
};

/* One row for each, here and in main.c. */
extern const struct command command_compile;
extern const struct command command_run_kernel;
extern const struct command command_verify;
extern const struct command command_prebuild;
extern const struct command command_export;
extern const struct command command_import;
extern const struct command command_stats;
extern const struct command command_why;
extern const struct command command_rm;
extern const struct command command_gc;
extern const struct command command_fsck;
extern const struct command command_show;
extern const struct command command_disasm;
extern const struct command command_ls;
extern const struct command command_block;
extern const struct command command_unblock;
extern const struct command command_templates;
extern const struct command command_arches;
extern const struct command command_exec;
extern const struct command command_doctor;
extern const struct command command_stop;

/* Answers --help, or runs the command. For main(). */
int command_run(const struct command *command, int argc, char **argv);

/*
 * getopt_long() with Kiln's messages. An unknown option or a missing value ends the program with
 * exit code 2.
 */
int command_next_option(int argc, char **argv, const char *letters, const struct option *options);

/* For a command whose only option is --json. Leaves optind at the first operand. */
void command_parse_json_option(int argc, char **argv);

/* Whether --json was given. It is looked for first, so that early errors are JSON too. */
bool command_wants_json(void);

/* One line on standard error: "kiln: LABEL: class: message". */
void command_report(const char *label, const struct kiln_error *error);

/* Warns of a result's `notice` on standard error, once for each text. NULL is none. */
void command_warn_of_notice(const char *notice);

/* Reports an error, as JSON too if that is wanted, and returns its class's exit code. */
int command_fail(const struct kiln_error *error);

/* The same for a mistake on the command line. */
__attribute__((format(printf, 1, 2))) int command_usage_error(const char *format, ...);

void command_print_json(const json_t *value);

/* The program's one client. Bad settings end the program. */
struct kiln_client *command_client(void);

/* Its settings, as the daemon is told them. */
const struct hello *command_hello(void);

/* Sends a command with no arguments. The caller releases the answer. */
json_t *command_ask(const char *name, struct kiln_error *error);

/* Whether a daemon listens for this cache. It never starts one. */
bool command_daemon_runs(void);
