/* Amounts and names, as people read and write them. */
#pragma once

#include "client/kiln.h"

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

struct words {
    char text[32];
};

struct words words_for_bytes(int64_t bytes);          /* "12.5 KiB" */
struct words words_for_duration(int64_t duration_ms); /* "340 ms", "3 h" */

/* How long ago a time on the wall clock was; "-" for 0, since a bundle holds no times. */
struct words words_for_age(int64_t time_ms);

/* "90s", "15m", "12h", "7 days", "2w". The error names `option`. */
bool words_to_duration(const char *option, const char *text, int64_t *duration_ms,
                       struct kiln_error *error);

/* "group_norm/tuned dtype=f16", from `template`, `variant`, `name` and `settings`. Caller frees. */
char *words_for_kernel(const json_t *fields);

/* One harmless line, whatever the arguments hold. */
__attribute__((format(printf, 2, 3))) void words_write_line(FILE *stream, const char *format, ...);
#define words_print_line(...) words_write_line(stdout, __VA_ARGS__)

/* Someone's file on standard output: as it is, but made harmless for a terminal. */
void words_print_text(const char *text);
