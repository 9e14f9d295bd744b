/* The scheduler decides which task runs when. Equal tasks share one job, the queue is bounded, and
 * a running job is held to its limits of time and memory. It belongs to the event loop. */
#pragma once

#include "daemon/jobs/scratch.h"
#include "daemon/jobs/task.h"

struct scheduler;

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

    /* scheduler_submit() sets the rest. */
    bool has_joined; /* The job was there already, with a task of its own. */
    int64_t timeout_ms;
    struct job *job; /* NULL when it is not waiting. */
    struct waiter *prev, *next;
};

struct scheduler *scheduler_new(const struct config *config, struct scratch *scratch);

/* Takes the task over, even when it fails with `busy`. A job with no waiter runs regardless. */
bool scheduler_submit(struct scheduler *scheduler, struct task *task, enum priority priority,
                      int64_t timeout_ms, struct waiter *waiter, struct kiln_error *error);

/* The waiter hears no more. Its job is dropped if it has not started and nobody else wants it. */
void scheduler_withdraw(struct waiter *waiter);

/* Fills in the error that a waiter gets at its deadline. */
void scheduler_explain_pending(struct kiln_error *error);

bool scheduler_is_idle(const struct scheduler *scheduler);

/* Adds the fields `workers`, `queued`, `compiling` and `pch_building` of `kiln stats`. */
void scheduler_describe(const struct scheduler *scheduler, json_t *fields);

/* The folder in which the next worker would keep its files. It is lent until the next call. */
const char *scheduler_scratch_folder(struct scheduler *scheduler);

/* Retires workers that have long been idle. */
void scheduler_trim(struct scheduler *scheduler);

enum cancel {
    CANCEL_UNAWAITED,
    CANCEL_ALL,
};

/* A job whose task is on another thread cannot be cancelled, so call this until all are gone. */
void scheduler_cancel(struct scheduler *scheduler, enum cancel which);

/* Close it once it is idle, and free it after the event loop has ended. */
void scheduler_close(struct scheduler *scheduler);
void scheduler_free(struct scheduler *scheduler);
