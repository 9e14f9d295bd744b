/* Something to be done with a worker: a compile, a precompiled header, a question. */
#ifndef KILN_DAEMON_TASK_H
#define KILN_DAEMON_TASK_H

#include "cache/blob.h"
#include "daemon/toolchain/toolchain.h"

enum ending_kind {
    ENDING_ANSWERED,
    ENDING_CRASHED,
    ENDING_OUT_OF_TIME,
    ENDING_OVER_MEMORY,
    ENDING_FAULT, /* Of the machine or the daemon, so it says nothing of the order. */
};

/* How an order ended. A step may take `data` over, and leaves NULL in its place. */
struct ending {
    enum ending_kind kind;
    json_t *answer; /* See daemon/worker/order.h. */
    struct blob data;
    struct kiln_error error; /* Unless it was answered. */
    int64_t elapsed_ms;
    int64_t timeout_ms;
};

enum readiness {
    TASK_READY, /* For a worker. */
    TASK_WAITS, /* For another machine. */
    TASK_DONE,
};

struct task;

struct task_type {
    /*
     * Off the loop. Returns the next order, or NULL when the task is done. `last` is NULL the first
     * time. `folder` is the worker's, and is this task's alone until then.
     */
    json_t *(*step)(struct task *task, const char *folder, struct ending *last);
    /* On the loop, before any waiter hears of it. It may be NULL, and may submit other tasks. */
    void (*on_done)(struct task *task);
    void (*destroy)(struct task *task);
    /* For a task that `consults`. It has no worker, and may wait for the network. */
    enum readiness (*consult)(struct task *task);
};

/* The first member of each kind of task. */
struct task {
    const struct task_type *type;
    struct toolchain *toolchain;
    struct digest identity; /* Tasks that are equal in this share one job. */
    json_t *labels;         /* For `kiln stats`. The job releases them. */
    size_t bytes;           /* Of the request that it holds while it waits. */
    bool met_io_error;      /* A step sets it, so that later tasks get new workers. */
    /* Set in a new task, or by a first step that returns NULL: it is to consult before it runs. */
    bool consults;
    bool impatient; /* Set by the job: the task is to wait for other machines no longer. */
};

#endif
