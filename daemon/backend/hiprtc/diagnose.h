/* Reads clang's log of a failed compile, for the failure's class, its place and its remedy. */
#pragma once

#include "arch/arch.h"
#include "client/protocol/report.h"

/* Returns whether LLVM has died of what is probably PTX. Nested braces in an asm statement end it,
 * and so does a lane's own value under the constraint "r", which means a scalar register on AMD. */
bool log_has_fatal_ptx(const char *log);

/* Gives a report the reason for the first error in its log. If that is about something that other
 * GPUs may have, *trial gets a source that needs no header and compiles for just the GPUs that have
 * it. The caller frees that source, or passes NULL for `trial`. */
void diagnose(struct report *report, const struct target *target, bool has_hip_headers,
              char **trial);

/* One error in a log. It owns its texts. */
struct log_error {
    char *message; /* Empty if the log is empty. */
    char *file;    /* The user's file that led to the error, or NULL if the log names none. */
    long line;
    long column;
    char *assembly; /* The line of inline assembly that the error is about, or NULL. */
};

#define AUTO_LOG_ERROR __attribute__((cleanup(log_error_clear))) struct log_error
void log_error_clear(struct log_error *error);

struct log_error log_first_error(const char *log);

/* Replaces *located with the next error in a user's file, and moves *log past it. Its place is
 * where the user wrote the text at fault. In a macro, that is the definition. */
bool log_next_located_error(const char **log, struct log_error *located);

/* The same for the next note on a function that an error's call could have meant. Its place is the
 * function's name, and its message is "candidate" and why the function was refused. */
bool log_next_candidate(const char **log, struct log_error *located);

/* Whether the log's first error is a missing bracket or the like, which no header could mend. */
bool log_has_syntax_error(const char *log);
