/* The commands that a client can send besides a spec. docs/protocol.md lists them. */
#pragma once

#include "daemon/jobs/task.h"
#include "daemon/runtime/daemon.h"

/* Runs the ticket's command, and answers the ticket when it is done. Call it on the event loop. */
void commands_start(struct ticket *ticket);

/* One command, as a client has called it. */
struct call {
    struct daemon *daemon;
    struct context *context;
    json_t *arguments;
    json_t *answer;          /* An object for the command to fill in. */
    struct kiln_error error; /* If the command sets an error, that is the answer instead. */

    /* If `work` sets a toolchain, a worker of it gets this request and adds to the answer. */
    struct toolchain *toolchain;
    struct worker_request request;
};

/* Any of the functions may be NULL. commands.c has the table of all commands. */
struct daemon_command {
    const char *name;
    void (*work)(struct call *call);           /* Runs off the event loop. */
    void (*complete)(struct call *call);       /* Runs last, on the event loop. */
    void (*use_remote)(struct remote *remote); /* Runs in between; may wait for the network. */
};

extern const struct daemon_command daemon_stats, daemon_doctor, daemon_stop, daemon_flush,
    daemon_template, daemon_outputs, daemon_why, daemon_remove, daemon_gc, daemon_repair,
    daemon_import, daemon_disassemble, daemon_block, daemon_unblock;

/* Opens the bundle that the call names as `bundle`, or else the store and its client's bundles. An
 * error is left in the call. */
bool call_open_readers(struct call *call, struct readers *readers);

/* Returns the call's `key`, which may be a prefix. If it has none, an error is left in the call. */
const char *call_key_prefix(struct call *call);

/* Adds a number to the answer. */
void call_set_integer(struct call *call, const char *name, int64_t value);
