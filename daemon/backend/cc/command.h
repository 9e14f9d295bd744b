/* Turns a unit into commands for a worker, and reads what those leave in the worker's folder. A
 * function that returns false or NULL has set the compilation's `fault`. Calls may wait for the
 * disk. */
#pragma once

#include "daemon/backend/hiprtc/source_scan.h"

/* How clang's front end is run on a pass. It owns its members. */
struct frontend {
    struct strings arguments; /* The command, without its action, its output and its source. */
    char *prelude;            /* The text of the header that brings in the shims, or NULL. */
};

/* `scan` is NULL for a pass without shims. */
struct frontend frontend_new(const struct compilation *compilation, const struct source_scan *scan);
void frontend_clear(struct frontend *frontend);

/* Returns the path of a pass's source, as its command spells it. */
const char *command_source(const struct unit *unit);

enum action {
    ACTION_EXPAND,     /* The text has only tokens, for ptx_translate(). */
    ACTION_PREPROCESS, /* The text keeps its #define and #include lines. */
    ACTION_PRECOMPILE,
    ACTION_COMPILE,
};

/* Fills in a request that runs the front end on a source. The caller may add more options. */
bool command_run_frontend(struct compilation *compilation, const struct frontend *frontend,
                          enum action action, const char *source, struct worker_request *request);

/* Fills in a request that makes a code object from the front end's last output. */
bool command_link(struct compilation *compilation, struct worker_request *request);

bool command_probe(struct compilation *compilation, struct worker_request *request);

/* Has the front end read this text in place of the file at `path`, which need not exist. */
bool command_replace_file(struct compilation *compilation, const char *path, const char *text,
                          struct worker_request *request);

/* Has the front end include this text before the source. */
bool command_include_text(struct compilation *compilation, const char *text,
                          struct worker_request *request);

/* Has the front end list the files that it reads, for command_read_dependencies(). */
void command_list_dependencies(const struct compilation *compilation,
                               struct worker_request *request);

/* Works like compilation_take_result(), and puts the command's standard error in the log. It also
 * returns false, with no fault, if the command ran into a limit. */
bool command_take_result(struct compilation *compilation, struct worker_result *result);

/* These return what the last command wrote, which the caller frees. */
struct blob command_read_output(struct compilation *compilation);
struct blob command_read_stdout(struct compilation *compilation);
char *command_read_dependencies(struct compilation *compilation); /* See cc_paths_pack(). */
