/* Which task runs when: one job for equal tasks, a bounded queue, and caps. On the loop. */
#ifndef KILN_DAEMON_JOBS_H
#define KILN_DAEMON_JOBS_H

#include "daemon/config.h"
#include "daemon/jobs/task.h"
#include "daemon/scratch.h"

struct jobs;

/* In the order of starting. Only the second may take the last free worker. */
enum priority {
    PRIORITY_PCH, /* It speeds up all that waits behind it. */
    PRIORITY_INTERACTIVE,
    PRIORITY_BACKGROUND,
    PRIORITY_COUNT,
};

enum wait_end {
    WAIT_DONE,
    WAIT_LEFT,        /* `leave_ms` came. The job goes on. */
    WAIT_OUT_OF_TIME, /* The job goes on for someone who allows it longer. */
    WAIT_CANCELLED,
};

struct waiter {
    /* Called once, never from jobs_submit(). `task` is lent, and is NULL unless it is done. */
    void (*on_end)(struct waiter *waiter, enum wait_end end, struct task *task);
    int64_t leave_ms; /* Monotonic; 0 for never. */

    /* Set by jobs_submit(). */
    bool joined; /* The job was there already, with a task of its own. */
    int64_t timeout_ms;
    struct job *job; /* NULL when it is not waiting. */
    struct waiter *prev, *next;
};

struct jobs *jobs_new(const struct config *config, struct scratch *scratch);

/* Takes the task over, also when it fails with `busy`. With no waiter, the job runs regardless. */
bool jobs_submit(struct jobs *jobs, struct task *task, enum priority priority, int64_t timeout_ms,
                 struct waiter *waiter, struct kiln_error *error);

/* The waiter hears no more. A job that has not started, and that nobody wants, is dropped. */
void jobs_withdraw(struct waiter *waiter);

bool jobs_are_idle(const struct jobs *jobs);

/* Adds `workers`, `queued`, `compiling` and `pch_building`. */
void jobs_describe(const struct jobs *jobs, json_t *fields);

/* Lets go of workers that have long been idle. */
void jobs_trim(struct jobs *jobs);

enum cancel {
    CANCEL_UNAWAITED,
    CANCEL_ALL,
};

/* A job that is between two orders is not caught: call this until the jobs are idle. */
void jobs_cancel(struct jobs *jobs, enum cancel which);

/* Once they are idle. From then on nothing can be submitted. Free them after the loop has ended. */
void jobs_close(struct jobs *jobs);
void jobs_free(struct jobs *jobs);

/* The errors that stand for WAIT_OUT_OF_TIME and WAIT_CANCELLED. */
void jobs_explain_timeout(int64_t timeout_ms, struct kiln_error *error);
void jobs_explain_stop(struct kiln_error *error);

#endif
