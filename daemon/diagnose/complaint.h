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

/* An error, and where the user wrote the text that it is about: in a macro, that is its definition.
 */
struct spelling {
    char *message;
    char *file;
    long line;
    long column;
};

/* Reads the next error that has such a place, and moves *log past it. The caller frees both texts.
 */
bool complaint_next_spelling(const char **log, struct spelling *spelling);

#endif
