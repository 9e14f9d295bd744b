/* A task is work that needs a worker process, such as a compile or the build of a precompiled
 * header, or that a client does in its own. The scheduler calls its functions in turn, and each
 * says what the task needs next. */
#pragma once

#include "daemon/jobs/worker.h"

enum task_need {
    TASK_NEEDS_REMOTE, /* Call ask_remote(). Only a new task says this. */
    TASK_NEEDS_PEER,   /* Another machine is doing the work, so call ask_remote() after a pause. */
    TASK_NEEDS_WORKER, /* Call step() once a worker is free. */
    TASK_NEEDS_COMPILER, /* Send the request that step() has filled in, then call step() again. */
    TASK_DONE,
};

struct task;

struct task_type {
    /* Runs off the event loop. `last` is NULL the first time, and `next` is all zeros. `workdir` is
     * the worker's folder, which this task has to itself until it needs the worker no longer. */
    enum task_need (*step)(struct task *task, const char *workdir, struct worker_result *last,
                           struct worker_request *next);

    /* Runs off the event loop, with no worker, and may wait for the network. May be NULL. */
    enum task_need (*ask_remote)(struct task *task);

    /* Runs on the event loop before any waiter is told. It may submit tasks, and may be NULL. */
    void (*on_done)(struct task *task);

    void (*destroy)(struct task *task);
    /* Returns a new task for the same work. A task that has NULL here is never preempted. */
    struct task *(*renew)(const struct task *task);
};

/* The first member of each kind of task. */
struct task {
    const struct task_type *type;
    struct toolchain *toolchain;
    struct digest identity; /* Tasks that have the same identity share one job. */
    enum task_need need;
    size_t bytes; /* The memory that it holds while it waits. */

    /* A waiter's client stands in for the worker, so step() has no workdir: see `struct waiter`. */
    bool runs_in_client;

    /* `kiln stats` lists a running task by these, unless they are NULL. */
    const char *name, *variant, *arch;

    bool is_pch;       /* `kiln stats` counts it among the precompiled headers being built. */
    bool met_io_error; /* A step sets this, so that later tasks get new workers. */
    bool is_impatient; /* The scheduler sets this once the task has waited enough for a peer. */
    struct task *next; /* For whoever holds tasks that are not yet submitted. */
};
