/* A worker is a folder and a kiln-worker process that has loaded one toolchain. It carries out one
 * request at a time, and starts a new process if the last has died. It belongs to the event
 * loop. */
#pragma once

#include "daemon/toolchain/toolchain.h"
#include "daemon/worker/protocol.h"

enum worker_end {
    WORKER_ANSWERED,
    WORKER_CRASHED,
    WORKER_OUT_OF_TIME,
    WORKER_OVER_MEMORY,
    WORKER_FAULT, /* The machine or the daemon failed, which says nothing about the request. */
};

/* How a request ended. Whoever takes a member's contents over leaves zeros in their place. */
struct worker_result {
    enum worker_end end;
    struct worker_answer answer;
    struct blob output;
    struct kiln_error error; /* Why there is no answer. */
    int64_t elapsed_ms;
    int64_t timeout_ms;
};

void worker_result_clear(struct worker_result *result); /* Any thread may call this. */

/* A request as it is sent. Writing one can take a while, so it is done off the event loop. */
struct worker_message {
    char *json;
    bool taints_worker; /* It leaves the process unfit for other requests. */
};

struct worker_message worker_message_of(const struct worker_request *request);

struct worker;

/* Takes `folder` over. The process starts at once, and loads while a request is being prepared. */
struct worker *worker_new(struct toolchain *toolchain, char *folder);

/* Ends the process, removes the folder and frees the worker, which must be idle. */
void worker_retire(struct worker *worker);

const char *worker_folder(const struct worker *worker);
struct toolchain *worker_toolchain(const struct worker *worker);
bool worker_is_reusable(const struct worker *worker);

/* Takes the message over. `on_result` may be called at once, and takes over what the result owns.
 */
void worker_run(struct worker *worker, struct worker_message message,
                void (*on_result)(void *data, const struct worker_result *result), void *data);

/* Kills the process, so that the request in hand ends in this way. An idle worker is left alone. */
void worker_interrupt(struct worker *worker, enum worker_end end, const struct kiln_error *why);

/* The memory that the process holds, or 0 if the worker is idle. */
int64_t worker_resident_bytes(const struct worker *worker);
