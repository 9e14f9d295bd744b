/* The first error in clang's log. */
#ifndef KILN_DAEMON_COMPLAINT_H
#define KILN_DAEMON_COMPLAINT_H

/* Its pointers are owned. */
struct complaint {
    char *message; /* Empty if the log is. */
    char *file;    /* The user's file that led to it, where the log names one; may be NULL. */
    long line;
    char *assembly; /* The line of inline assembly that it is about, or NULL. */
};

struct complaint complaint_read(const char *log);
void complaint_clear(struct complaint *complaint);

#endif
