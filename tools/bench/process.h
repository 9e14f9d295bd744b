/* Child processes. Each has one socket as its standard input and output. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

struct process {
    pid_t pid;
    const char *name;
    FILE *output;
};

/* Both lists end with NULL. `name` is for messages, and must outlive the process. */
struct process process_start(const char *name, const char *const *argv,
                             const char *const *environment);

void process_send_line(const struct process *process, const char *line);

/* Ends its input, and waits for it to exit with 0. */
void process_finish(struct process *process);
