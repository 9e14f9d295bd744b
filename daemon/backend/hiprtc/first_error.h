/* The errors in clang's log. */
#pragma once

#include <stdbool.h>

/* The first error. Its pointers are owned. */
struct first_error {
    char *message; /* Empty if the log is. */
    char *file;    /* The user's file that led to it, where the log names one; may be NULL. */
    long line;
    char *assembly; /* The line of inline assembly that it is about, or NULL. */
};

struct first_error first_error_read(const char *log);
void first_error_clear(struct first_error *first);

/* Whether the log's first error is a missing bracket or the like, which no header could mend. */
bool log_has_syntax_error(const char *log);

/* An error, and where the user wrote the text at fault. For a macro, that is its definition. */
struct located_error {
    char *message;
    char *file;
    long line;
    long column;
};

/* Reads the next such error, and moves *log past it. The caller frees the message and the file. */
bool next_located_error(const char **log, struct located_error *located);
