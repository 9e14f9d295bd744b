/* A worker is a folder and a kiln-worker process that has loaded one toolchain. It carries out one
 * request at a time, and replaces a process that has died. It belongs to the event loop. */
#pragma once

#include "daemon/jobs/scratch.h"
#include "daemon/toolchain/toolchain.h"
#include "daemon/worker/protocol.h"

enum worker_end {
    WORKER_ANSWERED,
    WORKER_CRASHED,
    WORKER_OUT_OF_TIME,
    WORKER_OVER_MEMORY,
    WORKER_PREEMPTED, /* The scheduler has other work for the worker. No task is told of this. */
    WORKER_FAULT,     /* The machine or the daemon failed, which says nothing about the request. */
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
    bool taints_worker; /* The request leaves the process unfit for other requests. */
};

struct worker_message worker_message_of(const struct worker_request *request);

struct worker;

const char *worker_folder(const struct worker *worker);

/* Takes the message over. `on_result` may run at once, and takes over what the result owns. */
void worker_run(struct worker *worker, struct worker_message message,
                void (*on_result)(void *data, const struct worker_result *result), void *data);

/* Kills the process, so that the request in hand ends in this way. An idle worker is left alone. */
void worker_interrupt(struct worker *worker, enum worker_end end, const struct kiln_error *why);

/* The memory that the process and its children hold, or 0 if the worker is idle. */
int64_t worker_resident_bytes(const struct worker *worker);

/* A pool keeps idle workers, with their compiler loaded, for the next job. Set the first two
 * members, and leave the rest as zeros. */
struct worker_pool {
    struct scratch *scratch; /* Workers get their folders inside this. */
    int64_t size;            /* The caller never takes more workers than this at once. */
    int64_t count;           /* How many workers there are, taken or idle. */
    size_t last_number;      /* Each worker's folder is named by a new number. */
    struct worker *idle;     /* The one that was used last comes first. */
};

/* A new worker's process starts at once, and loads while a request is being prepared. */
struct worker *worker_pool_take(struct worker_pool *pool, struct toolchain *toolchain);
void worker_pool_return(struct worker_pool *pool, struct worker *worker);

/* The first retires the workers that have been idle for a minute, except the one used last. The
 * second retires all idle workers. */
void worker_pool_trim(struct worker_pool *pool);
void worker_pool_empty(struct worker_pool *pool);
