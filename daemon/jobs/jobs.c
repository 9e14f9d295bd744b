#include "daemon/jobs/jobs.h"

#include "client/base/clock.h"
#include "client/base/memory.h"
#include "client/error.h"
#include "daemon/jobs/job.h"
#include "daemon/jobs/pool.h"

#include <sys/param.h>
#include <utlist.h>
#include <uv.h>

enum {
    MAX_JOBS = 10000,
    MAX_BYTES = 1 << 30,
    CHECK_INTERVAL_MS = 10
};

struct jobs {
    const struct config *config;
    struct pool *pool;
    struct job *by_identity;
    struct job *queues[PRIORITY_COUNT];
    struct job *running;
    size_t bytes;     /* Of all tasks. */
    uv_timer_t timer; /* It runs while there are jobs. */
    bool closed;
};

void jobs_explain_timeout(int64_t timeout_ms, struct kiln_error *error)
{
    error_set(error, KILN_TIMEOUT, "the compile took more than %g s; allow more with --timeout",
              (double)timeout_ms / 1000);
}

void jobs_explain_stop(struct kiln_error *error)
{
    error_set(error, KILN_BUSY, "the daemon is stopping; ask again");
}

static void destroy_task(struct task *task)
{
    json_decref(task->labels);
    task->type->destroy(task);
}

/* The job must have left its list. */
static void end_job(struct job *job, enum wait_end end)
{
    struct jobs *jobs = job->jobs;
    HASH_DEL(jobs->by_identity, job);
    jobs->bytes -= job->task->bytes;
    if (!jobs->by_identity)
        uv_timer_stop(&jobs->timer);
    if (end == WAIT_DONE && job->task->type->on_done)
        job->task->type->on_done(job->task);
    job_release_waiters(job, end);
    destroy_task(job->task);
    free(job);
}

static void drop_queued(struct job *job)
{
    if (!job->parking.parked)
        DL_DELETE(job->jobs->queues[job->priority], job);
    if (!job->parking.consulting)
        end_job(job, WAIT_CANCELLED);
}

static bool may_start(const struct jobs *jobs, enum priority priority)
{
    int64_t running = 0;
    int64_t unhurried = 0;
    for (const struct job *job = jobs->running; job; job = job->next) {
        running++;
        unhurried += job->priority != PRIORITY_INTERACTIVE;
    }
    int64_t all_but_one = MAX(1, jobs->config->workers - 1);
    if (priority == PRIORITY_BACKGROUND)
        return running < all_but_one;
    return running < jobs->config->workers &&
           (priority == PRIORITY_INTERACTIVE || unhurried < all_but_one);
}

static void dispatch(struct jobs *jobs);

static void on_consulted(struct job *job, enum readiness readiness)
{
    if (readiness == TASK_DONE) {
        end_job(job, WAIT_DONE);
    } else if (!job->waiters && !job->wanted) {
        end_job(job, WAIT_CANCELLED);
    } else if (readiness == TASK_READY) {
        DL_APPEND(job->jobs->queues[job->priority], job);
        dispatch(job->jobs);
    }
}

static void on_finished(struct job *job)
{
    struct jobs *jobs = job->jobs;
    DL_DELETE(jobs->running, job);
    pool_return(jobs->pool, job->worker);
    /* Whatever befell this worker's files has likely befallen the others' too. */
    if (job->task->met_io_error)
        pool_empty(jobs->pool);
    job->worker = NULL;
    if (job->task->consults)
        parking_enter(job, on_consulted);
    else
        end_job(job, WAIT_DONE);
    dispatch(jobs);
}

static void dispatch(struct jobs *jobs)
{
    for (enum priority priority = 0; priority < PRIORITY_COUNT; priority++) {
        while (jobs->queues[priority] && may_start(jobs, priority)) {
            struct job *job = jobs->queues[priority];
            DL_DELETE(jobs->queues[priority], job);
            DL_APPEND(jobs->running, job);
            job_start(job, pool_take(jobs->pool, job->task->toolchain), on_finished);
        }
    }
}

static void on_check_due(uv_timer_t *timer)
{
    struct jobs *jobs = timer->data;
    for (struct job *job = jobs->by_identity; job; job = job->hh.next)
        job_check(job, jobs->config->worker_bytes);
}

static struct job *enqueue(struct jobs *jobs, struct task *task, enum priority priority)
{
    struct job *job = must_alloc(sizeof *job);
    *job = (struct job){.jobs = jobs, .task = task, .priority = priority};
    if (!jobs->by_identity)
        uv_timer_start(&jobs->timer, on_check_due, CHECK_INTERVAL_MS, CHECK_INTERVAL_MS);
    HASH_ADD_KEYPTR(hh, jobs->by_identity, &task->identity, sizeof task->identity, job);
    jobs->bytes += task->bytes;
    if (task->consults)
        parking_enter(job, on_consulted);
    else
        DL_APPEND(jobs->queues[priority], job);
    return job;
}

static void hurry(struct job *job, enum priority priority)
{
    if (job->worker || priority >= job->priority)
        return;
    if (!job->parking.parked) {
        DL_DELETE(job->jobs->queues[job->priority], job);
        DL_APPEND(job->jobs->queues[priority], job);
    }
    job->priority = priority;
}

static bool has_room(const struct jobs *jobs, struct kiln_error *error)
{
    if (jobs->closed) {
        jobs_explain_stop(error);
        return false;
    }
    unsigned count = HASH_COUNT(jobs->by_identity);
    return (count < MAX_JOBS && jobs->bytes < MAX_BYTES) ||
           error_set(error, KILN_BUSY,
                     "%u compiles of %zu MiB are waiting already; ask again later", count,
                     jobs->bytes >> 20);
}

bool jobs_submit(struct jobs *jobs, struct task *task, enum priority priority, int64_t timeout_ms,
                 struct waiter *waiter, struct kiln_error *error)
{
    struct job *job = NULL;
    HASH_FIND(hh, jobs->by_identity, &task->identity, sizeof task->identity, job);
    bool joined = job != NULL;
    if (joined || !has_room(jobs, error))
        destroy_task(task);
    else
        job = enqueue(jobs, task, priority);
    if (!job)
        return false;

    if (joined)
        hurry(job, priority);
    job->timeout_ms = MAX(job->timeout_ms, timeout_ms);
    job->wanted = job->wanted || !waiter;
    if (waiter) {
        waiter->joined = joined;
        waiter->timeout_ms = timeout_ms;
        job_add_waiter(job, waiter);
    }
    dispatch(jobs);
    return true;
}

void jobs_withdraw(struct waiter *waiter)
{
    struct job *job = waiter->job;
    job_remove_waiter(waiter);
    if (!job->worker && !job->waiters && !job->wanted)
        drop_queued(job);
}

void jobs_cancel(struct jobs *jobs, enum cancel which)
{
    struct job *job = NULL;
    struct job *next = NULL;
    HASH_ITER (hh, jobs->by_identity, job, next) {
        if (job->waiters && which == CANCEL_UNAWAITED)
            continue;
        if (job->worker)
            job_cancel(job);
        else
            drop_queued(job);
    }
}

bool jobs_are_idle(const struct jobs *jobs)
{
    return !jobs->by_identity;
}

void jobs_describe(const struct jobs *jobs, json_t *fields)
{
    json_t *compiling = json_array();
    json_int_t queued = 0;
    json_int_t pchs = 0;
    for (const struct job *job = jobs->by_identity; job; job = job->hh.next) {
        pchs += job->priority == PRIORITY_PCH;
        queued += !job->worker;
        if (!job->worker || !job->task->labels)
            continue;
        json_t *row = json_copy(job->task->labels);
        json_object_set_new(row, "elapsed_ms",
                            json_integer(clock_monotonic_ms() - job->started_ms));
        json_array_append_new(compiling, row);
    }
    json_object_set_new(fields, "workers", json_integer((json_int_t)pool_worker_count(jobs->pool)));
    json_object_set_new(fields, "queued", json_integer(queued));
    json_object_set_new(fields, "compiling", compiling);
    json_object_set_new(fields, "pch_building", json_integer(pchs));
}

void jobs_trim(struct jobs *jobs)
{
    pool_trim(jobs->pool);
}

struct jobs *jobs_new(const struct config *config, struct scratch *scratch)
{
    struct jobs *jobs = must_alloc(sizeof *jobs);
    jobs->config = config;
    jobs->pool = pool_new(scratch, (size_t)config->workers);
    uv_timer_init(uv_default_loop(), &jobs->timer);
    jobs->timer.data = jobs;
    return jobs;
}

void jobs_close(struct jobs *jobs)
{
    jobs->closed = true;
    pool_empty(jobs->pool);
    uv_close((uv_handle_t *)&jobs->timer, NULL);
}

void jobs_free(struct jobs *jobs)
{
    pool_free(jobs->pool);
    free(jobs);
}
