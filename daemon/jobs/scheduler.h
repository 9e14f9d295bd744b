/* The scheduler decides which task runs when. Equal tasks share one job, the queue is bounded, and
 * a running job is held to its limits of time and memory. It belongs to the event loop. */
#pragma once

#include "daemon/jobs/task.h"

/* Jobs start in this order. Only an interactive one may take the last free worker. */
enum priority {
    PRIORITY_PCH, /* A precompiled header speeds up all that waits behind it. */
    PRIORITY_INTERACTIVE,
    PRIORITY_BACKGROUND,
    PRIORITY_COUNT,
};

/* Someone who waits for a job. */
struct waiter {
    /* Called once, and never from within scheduler_submit(). It is lent the finished task, or else
     * told why the wait is over: `pending` at its deadline, `timeout` if the job goes on for
     * someone who allows it longer, or `busy` if the job was cancelled. */
    void (*on_end)(void *owner, struct task *task, const struct kiln_error *error);
    void *owner;
    int64_t deadline_ms; /* On the monotonic clock, or 0 for none. The job goes on afterwards. */

    /* For a task that runs in a client, a waiter either brings the result, whose contents the
     * scheduler may take over, or else may be given a lease: its client is to do the work, and
     * send the result with another waiter. `on_lease` may be called from scheduler_submit(). */
    struct worker_result *result;
    void (*on_lease)(void *owner);
    pid_t client; /* A client that is suspended loses its lease. */

    /* The scheduler sets the rest. */
    bool has_joined; /* The job's outcome is that of another waiter's task, or result. */
    bool has_lease;
    int64_t timeout_ms;
    struct job *job; /* NULL when it is not waiting. */
    struct waiter *prev, *next;
};

struct scheduler {
    const struct config *config;
    struct worker_pool pool;

    /* These are private to scheduler.c and preemption.c. */
    struct job *by_identity;
    struct job *queues[PRIORITY_COUNT];
    struct job *running;
    size_t bytes;     /* What all tasks hold together. */
    uv_timer_t timer; /* This runs while there are jobs. */
    /* How many wanted jobs have been preempted for a request that may stop waiting, or that runs in
     * the background, since the queues were last empty. */
    int preemptions;
};

/* Close a scheduler once it is idle, and keep its memory until the event loop has ended. */
void scheduler_init(struct scheduler *scheduler, const struct config *config,
                    struct scratch *scratch);
void scheduler_close(struct scheduler *scheduler);

/* Takes the task over, even when it fails with `busy`. A job with no waiter runs regardless. */
bool scheduler_submit(struct scheduler *scheduler, struct task *task, enum priority priority,
                      int64_t timeout_ms, struct waiter *waiter, struct kiln_error *error);

/* The waiter hears no more. If nobody else wants its job, that is dropped unless it has started,
 * and then runs only until its worker is needed. */
void scheduler_withdraw(struct waiter *waiter);

/* The error that a waiter gets at its deadline. */
extern const struct kiln_error scheduler_pending;

bool scheduler_is_idle(const struct scheduler *scheduler);

/* Adds the fields `workers`, `queued`, `compiling` and `pch_building` of `kiln stats`. */
void scheduler_describe(const struct scheduler *scheduler, json_t *fields);

enum cancel {
    CANCEL_UNAWAITED,
    CANCEL_ALL,
};

/* A job whose task is on another thread cannot be cancelled, so call this until all are gone. */
void scheduler_cancel(struct scheduler *scheduler, enum cancel which);
