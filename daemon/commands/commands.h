/* What a client can ask besides a kernel. docs/protocol.md lists the commands. */
#ifndef KILN_DAEMON_COMMANDS_H
#define KILN_DAEMON_COMMANDS_H

#include "daemon/connection.h"
#include "daemon/jobs/jobs.h"

/* Copies the frame, and answers it later. On the loop. */
void commands_start(struct connection *connection, const struct wire_frame *frame);

struct call {
    struct ticket ticket;
    json_t *arguments;
    json_t *answer;          /* An object to fill in. */
    struct kiln_error error; /* If it is given a class, it is the answer. */

    /* `work` may leave here what waits for the network. It runs next, on a thread for that. */
    void (*wait)(struct call *call);

    /* `work` may leave a question for a worker here. What comes back joins the answer. */
    json_t *order;
    struct toolchain *toolchain;
};

/* Either function may be NULL. Each file in this folder defines some; commands.c lists them. */
struct daemon_command {
    const char *name;
    void (*work)(struct call *call);     /* Off the loop. */
    void (*complete)(struct call *call); /* Then on it. */
};

extern const struct daemon_command daemon_stats, daemon_doctor, daemon_stop, daemon_flush;
extern const struct daemon_command daemon_why;
extern const struct daemon_command daemon_remove, daemon_gc, daemon_repair;
extern const struct daemon_command daemon_disassemble;
extern const struct daemon_command daemon_block, daemon_unblock;
extern const struct daemon_command daemon_template, daemon_import;

#endif
