/* What a client can ask for besides a kernel. docs/protocol.md lists the commands. */
#pragma once

#include "cache/bundle/readers.h"
#include "daemon/jobs/task.h"
#include "daemon/runtime/daemon.h"

/* Answers the ticket later. Call it on the event loop. */
void commands_start(struct ticket *ticket);

/* One command, as a client has called it. */
struct call {
    struct daemon *daemon;
    struct context *context;
    json_t *arguments;
    json_t *answer;          /* An object for the command to fill in. */
    struct kiln_error error; /* If the command gives it a class, this is the answer instead. */

    /* A command's `work` may set this, which runs next, on a thread that may wait for a network. */
    void (*wait)(struct call *call);

    /* It may also name a toolchain, whose worker then gets this request and adds to the answer. */
    struct toolchain *toolchain;
    struct worker_request request;
};

/* Either function may be NULL. commands.c has the table of all commands. */
struct daemon_command {
    const char *name;
    void (*work)(struct call *call);     /* Runs off the event loop. */
    void (*complete)(struct call *call); /* Runs last, on the event loop. */
};

extern const struct daemon_command daemon_stats, daemon_doctor, daemon_stop, daemon_flush,
    daemon_template, daemon_why, daemon_remove, daemon_gc, daemon_repair, daemon_import,
    daemon_disassemble, daemon_block, daemon_unblock;

/*
 * Opens the bundle that the call names as `bundle`, or else all that its client is served from.
 * Clear the readers whether this works or not. An error is left in the call.
 */
bool call_open_readers(struct call *call, struct readers *readers);

/* Returns the call's `key`, which may be a prefix. If it has none, an error is left in the call. */
const char *call_key_prefix(struct call *call);
