#include "daemon/jobs/job.h"

#include "client/base/clock.h"
#include "client/error.h"
#include "daemon/offload.h"

#include <inttypes.h>
#include <utlist.h>

static void on_stepped(void *data);

static void step(void *data)
{
    struct job *job = data;
    struct ending *last = job->has_ending ? &job->ending : NULL;
    job->order = job->task->type->step(job->task, worker_folder(job->worker), last);
    json_decref(job->ending.answer);
    free(job->ending.data.data);
}

static void on_ended(void *data, const struct ending *ending)
{
    struct job *job = data;
    job->ending = *ending;
    job->ending.timeout_ms = job->timeout_ms;
    job->has_ending = true;
    offload(step, on_stepped, job);
}

static void on_stepped(void *data)
{
    struct job *job = data;
    json_auto_t *order = job->order;
    if (order)
        worker_run(job->worker, order, on_ended, job);
    else
        job->on_finished(job);
}

void job_start(struct job *job, struct worker *worker, void (*on_finished)(struct job *job))
{
    job->worker = worker;
    job->on_finished = on_finished;
    job->started_ms = clock_monotonic_ms() - job->parking.waited_ms;
    offload(step, on_stepped, job);
}

void job_add_waiter(struct job *job, struct waiter *waiter)
{
    waiter->job = job;
    DL_APPEND(job->waiters, waiter);
}

void job_remove_waiter(struct waiter *waiter)
{
    DL_DELETE(waiter->job->waiters, waiter);
    waiter->job = NULL;
}

static void release(struct job *job, struct waiter *waiter, enum wait_end end)
{
    job_remove_waiter(waiter);
    waiter->on_end(waiter, end, end == WAIT_DONE ? job->task : NULL);
}

void job_release_waiters(struct job *job, enum wait_end end)
{
    while (job->waiters)
        release(job, job->waiters, end);
}

static void check_caps(struct job *job, int64_t ran_ms, int64_t memory_cap_bytes)
{
    struct kiln_error why;
    if (ran_ms >= job->timeout_ms) {
        jobs_explain_timeout(job->timeout_ms, &why);
        worker_interrupt(job->worker, ENDING_OUT_OF_TIME, &why);
    } else if (worker_resident_bytes(job->worker) > memory_cap_bytes) {
        error_set(&why, KILN_TIMEOUT,
                  "the compile took more than %" PRId64 " MiB; raise KILN_WORKER_MEMORY",
                  memory_cap_bytes >> 20);
        worker_interrupt(job->worker, ENDING_OVER_MEMORY, &why);
    }
}

void job_check(struct job *job, int64_t memory_cap_bytes)
{
    int64_t now_ms = clock_monotonic_ms();
    int64_t ran_ms = job->worker ? now_ms - job->started_ms : 0;
    if (job->worker)
        check_caps(job, ran_ms, memory_cap_bytes);
    parking_check(job);

    struct waiter *waiter = NULL;
    struct waiter *next = NULL;
    DL_FOREACH_SAFE (job->waiters, waiter, next) {
        if (waiter->leave_ms > 0 && now_ms >= waiter->leave_ms) {
            job->wanted = true;
            release(job, waiter, WAIT_LEFT);
        } else if (ran_ms >= waiter->timeout_ms && waiter->timeout_ms < job->timeout_ms) {
            release(job, waiter, WAIT_OUT_OF_TIME);
        }
    }
}

void job_cancel(struct job *job)
{
    struct kiln_error why;
    jobs_explain_stop(&why);
    worker_interrupt(job->worker, ENDING_FAULT, &why);
}
