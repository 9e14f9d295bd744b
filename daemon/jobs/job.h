/* One task on its way through a worker, and those who wait for it. For jobs.c; on the loop. */
#ifndef KILN_DAEMON_JOB_H
#define KILN_DAEMON_JOB_H

#include "daemon/jobs/jobs.h"
#include "daemon/jobs/parking.h"
#include "daemon/jobs/worker.h"

#include <uthash.h>

struct job {
    struct jobs *jobs;
    struct task *task;
    struct waiter *waiters;
    enum priority priority;
    bool wanted;        /* It runs even if nobody waits. */
    int64_t timeout_ms; /* The longest that anyone has allowed it. */
    UT_hash_handle hh;
    struct job *prev, *next; /* In its queue, or among the running. */
    struct parking parking;

    struct worker *worker; /* NULL while it is queued. */
    void (*on_finished)(struct job *job);
    int64_t started_ms;
    struct ending ending;
    bool has_ending;
    json_t *order;
};

/* Steps through the task on that worker. */
void job_start(struct job *job, struct worker *worker, void (*on_finished)(struct job *job));

/* Holds a job to its caps, and sends away the waiters whose time is up. */
void job_check(struct job *job, int64_t memory_cap_bytes);

void job_cancel(struct job *job);

void job_add_waiter(struct job *job, struct waiter *waiter);
void job_remove_waiter(struct waiter *waiter);
void job_release_waiters(struct job *job, enum wait_end end);

#endif
