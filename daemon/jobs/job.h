/* A job, which only the scheduler and its preemption see. It belongs to the event loop. */
#pragma once

#include "daemon/jobs/scheduler.h"

/* The scheduler's follow_task() makes every change of state, but dispatch() starts a queued job. */
enum job_state {
    JOB_ASKING_REMOTE,    /* Its task is on a thread that waits for the network. */
    JOB_WAITING_FOR_PEER, /* It pauses before it asks the remote again. */
    JOB_QUEUED,
    JOB_RUNNING, /* It has a worker. Either its task is on a thread, or the worker is busy. */

    /* A task that runs in a client has these two states in place of the last two. */
    JOB_STEPPING, /* Its task is on a thread. */
    JOB_LEASED,   /* A waiter's client is doing the work. */
};

/* One task on its way to its end, and those who wait for it. */
struct job {
    struct scheduler *scheduler;
    struct task *task;
    enum job_state state;
    enum priority priority;
    struct waiter *waiters;
    bool runs_unawaited; /* Somebody wants the outcome stored, but does not wait for it. */
    int64_t timeout_ms;  /* The longest that anyone has allowed it. */
    UT_hash_handle hh;
    struct job *prev, *next; /* These link the job into its queue, or the list of running jobs. */

    int64_t waited_ms;  /* The time spent waiting for peers, which counts against the timeout. */
    int64_t counted_ms; /* When that was last brought up to date; 0 if it waits for no peer. */
    int64_t ask_again_ms;

    int64_t queued_ms;
    int64_t asked_ms; /* When a request last asked for it, or was still waiting for it. */
    int times_preempted;
    bool is_being_preempted;

    int lost_leases; /* How many leases have ended with no result. */
    int64_t holder_checked_ms;

    struct worker *worker;
    int64_t started_ms;
    struct worker_result *last; /* NULL before the first result. */
    struct worker_result result;
    struct worker_message message;
};

static inline bool job_is_wanted(const struct job *job)
{
    return job->waiters || job->runs_unawaited;
}
