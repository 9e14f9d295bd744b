#include "daemon/jobs/preemption.h"

#include "daemon/jobs/job.h"

#include <utlist.h>

enum {
    /* A compile that is nearly done frees its worker sooner than a new one could start. */
    PREEMPT_AFTER_MS = 200,
    POLLING_MARGIN_MS = 1000,
};

static bool has_patient_waiter(const struct job *job)
{
    const struct waiter *waiter = job->waiters;
    while (waiter && waiter->deadline_ms > 0)
        waiter = waiter->next;
    return waiter != NULL;
}

static bool runs_awaited_job(const struct scheduler *scheduler)
{
    const struct job *job = scheduler->running;
    while (job && !job->waiters)
        job = job->next;
    return job != NULL;
}

/* No margin protects a job that nobody wants, or one that holds up a request with no wait_ms. */
static bool gives_way_at_once(const struct job *running, const struct job *queued)
{
    return !running->runs_unawaited ||
           (queued->priority == PRIORITY_INTERACTIVE && has_patient_waiter(queued));
}

/* Nobody waits for the running job, but a client may still be polling for it. So it gives way to
 * one that was asked for later, by a margin that doubles with each preemption. Kernels that are
 * polled for, or a stream of new ones, would otherwise end each other's compiles for ever. */
static bool must_give_way(const struct job *running, const struct job *queued)
{
    if (gives_way_at_once(running, queued))
        return true;
    int doublings = MAX(running->times_preempted, running->scheduler->preemptions);
    int64_t margin_ms = (int64_t)POLLING_MARGIN_MS << MIN(doublings, 16);
    return queued->asked_ms - running->asked_ms >= margin_ms &&
           (queued->priority == PRIORITY_INTERACTIVE || !runs_awaited_job(running->scheduler));
}

/* Returns the first queued job that a running one must give way to, or NULL. */
static struct job *find_successor(const struct job *running, int64_t now_ms)
{
    if (running->waiters || !running->task->type->renew)
        return NULL;
    for (enum priority priority = PRIORITY_INTERACTIVE; priority < PRIORITY_COUNT; priority++) {
        for (struct job *job = running->scheduler->queues[priority]; job; job = job->next) {
            if (now_ms - job->queued_ms >= PREEMPT_AFTER_MS && must_give_way(running, job))
                return job;
        }
    }
    return NULL;
}

/* One job is preempted at a time: one that nobody wants, or else the one that started last. A job
 * whose task is on a thread cannot be interrupted, so it is tried again at the next check. */
void preemption_check(struct scheduler *scheduler, int64_t now_ms)
{
    struct job *chosen = NULL;
    for (struct job *job = scheduler->running; job; job = job->next) {
        if (job->is_being_preempted) {
            chosen = job;
            break;
        }
        if ((!chosen || job_is_wanted(chosen) || !job_is_wanted(job)) &&
            find_successor(job, now_ms))
            chosen = job;
    }
    if (!chosen)
        return;
    struct job *successor = find_successor(chosen, now_ms);
    if (successor) {
        if (!chosen->is_being_preempted && !gives_way_at_once(chosen, successor))
            scheduler->preemptions++;
        DL_DELETE(scheduler->queues[successor->priority], successor);
        DL_PREPEND(scheduler->queues[successor->priority], successor);
    }
    chosen->is_being_preempted = true;
    worker_interrupt(chosen->worker, WORKER_PREEMPTED, &scheduler_pending);
}
