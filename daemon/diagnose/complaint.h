/* The errors in clang's log. */
#ifndef KILN_DAEMON_COMPLAINT_H
#define KILN_DAEMON_COMPLAINT_H

#include <stdbool.h>

/* The first error. Its pointers are owned. */
struct complaint {
    char *message; /* Empty if the log is. */
    char *file;    /* The user's file that led to it, where the log names one; may be NULL. */
    long line;
    char *assembly; /* The line of inline assembly that it is about, or NULL. */
};

struct complaint complaint_read(const char *log);
void complaint_clear(struct complaint *complaint);

/* An error, and where the user wrote the text at fault. For a macro, that is its definition. */
struct located_error {
    char *message;
    char *file;
    long line;
    long column;
};

/* Reads the next such error, and moves *log past it. The caller frees the message and the file. */
bool complaint_next_error(const char **log, struct located_error *located);

#endif
