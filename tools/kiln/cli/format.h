/* Formats sizes, times and kernels for people, and prints text that may not be trusted. */
#pragma once

#include "client/base/base.h"
#include "tools/kiln/cli/table.h"

/* A short text that is returned by value, so that nobody has to free it. */
struct short_text {
    char text[32];
};

struct short_text format_bytes(int64_t bytes);          /* "12.5 KiB" */
struct short_text format_duration(int64_t duration_ms); /* "340 ms", "3 h" */

/* Says how long ago a time on the wall clock was. 0 gives "-", since a bundle holds no times. */
struct short_text format_age(int64_t time_ms);

/* Parses "90s", "15m", "12h", "7 days" or "2w". The error names `option`. */
bool parse_duration(const char *option, const char *text, int64_t *duration_ms,
                    struct kiln_error *error);

/* Returns a name such as "group_norm/tuned dtype=f16" for an entry's JSON. The caller frees it. */
char *format_kernel(const json_t *fields);

/* Prints exactly one line, with any control characters in the arguments escaped. */
__attribute__((format(printf, 2, 3))) void words_write_line(FILE *stream, const char *format, ...);
#define words_print_line(...) words_write_line(stdout, __VA_ARGS__)

/* Prints a file's text on standard output. Control characters are escaped only for a terminal. */
void words_print_text(const char *text);

/* Adds an answer's `remote`, if it has one, to a table of two columns. */
void format_remote_rows(struct table *table, const json_t *answer);
