/* Reads clang's log of a failed compile: the failure's class, its place, and what to do about
 * it. */
#pragma once

#include "arch/arch.h"
#include "client/protocol/report.h"

/* Gives a report the reason for the first error in its log. */
void diagnose(struct report *report, const struct target *target, bool has_hip_headers);

/* If the first error is about something that other GPUs may have, returns a source that needs no
 * header and compiles for just the GPUs that have it. Otherwise returns NULL. The caller frees
 * it. */
char *diagnose_trial(const char *log);

/* The first error in a log. It owns its texts. */
struct first_error {
    char *message; /* Empty if the log is empty. */
    char *file;    /* The user's file that led to the error, or NULL if the log names none. */
    long line;
    char *assembly; /* The line of inline assembly that the error is about, or NULL. */
};

struct first_error first_error_read(const char *log);
void first_error_clear(struct first_error *first);

/* Whether the log's first error is a missing bracket or the like, which no header could mend. */
bool log_has_syntax_error(const char *log);

/* An error, and where the user wrote the text at fault. In a macro, that is the definition. */
struct located_error {
    char *message;
    char *file;
    long line;
    long column;
};

/* Reads the next such error, and moves *log past it. The caller frees the message and the file. */
bool next_located_error(const char **log, struct located_error *located);

/* Returns a text that quotes the instructions, and names the function that does their work on every
 * GPU. `assembly` is one line, or what stands between the parentheses of an asm statement. The
 * caller frees the text. */
char *ptx_advice(const char *assembly);
