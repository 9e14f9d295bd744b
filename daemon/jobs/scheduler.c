#include "daemon/jobs/scheduler.h"

#include "client/connection/stall.h"
#include "daemon/jobs/job.h"
#include "daemon/jobs/preemption.h"
#include "daemon/runtime/offload.h"

#include <utlist.h>

enum {
    MAX_JOBS = 10000,
    MAX_BYTES = 1 << 30,
    CHECK_INTERVAL_MS = 10,
    SHORTEST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 1000,
    /* One client may die. If the next brings nothing either, the work probably fails for all, and
     * they need not find that out one after another. */
    MAX_LOST_LEASES = 2,
    HOLDER_CHECK_MS = 1000,
};

static const struct kiln_error stopping = {KILN_BUSY,
                                           .message = "the daemon is stopping; ask again"};
const struct kiln_error scheduler_pending = {KILN_PENDING,
                                             .message = "it is still compiling; ask again later"};

static void explain_timeout(int64_t timeout_ms, struct kiln_error *error)
{
    error_set(error, KILN_TIMEOUT, "the compile took more than %g s; allow more with --timeout",
              (double)timeout_ms / 1000);
}

/* ---- The life of a job ---- */

static void remove_waiter(struct job *job, struct waiter *waiter)
{
    DL_DELETE(job->waiters, waiter);
    waiter->job = NULL;
}

/* `error` is NULL if the task is done. */
static void release_waiter(struct job *job, struct waiter *waiter, const struct kiln_error *error)
{
    remove_waiter(job, waiter);
    waiter->on_end(waiter->owner, error ? NULL : job->task, error);
}

/* The job must be in no list. `error` is NULL if its task is done. */
static void end_job(struct job *job, const struct kiln_error *error)
{
    struct scheduler *scheduler = job->scheduler;
    HASH_DEL(scheduler->by_identity, job);
    scheduler->bytes -= job->task->bytes;
    if (!scheduler->by_identity)
        uv_timer_stop(&scheduler->timer);
    if (!error && job->task->type->on_done)
        job->task->type->on_done(job->task);
    while (job->waiters)
        release_waiter(job, job->waiters, error);
    job->task->type->destroy(job->task);
    free(job);
}

/* A job that a thread or a worker may be using is left alone. */
static void drop_unstarted(struct job *job)
{
    if (job->state == JOB_QUEUED)
        DL_DELETE(job->scheduler->queues[job->priority], job);
    if (job->state == JOB_QUEUED || job->state == JOB_WAITING_FOR_PEER || job->state == JOB_LEASED)
        end_job(job, &stopping);
}

/* A job waits for another machine's compile for half of its shortest timeout, which leaves time to
 * compile here. */
static int64_t max_peer_wait_ms(const struct job *job)
{
    int64_t timeout_ms = job->timeout_ms;
    for (const struct waiter *waiter = job->waiters; waiter; waiter = waiter->next)
        timeout_ms = MIN(timeout_ms, waiter->timeout_ms);
    return timeout_ms / 2;
}

static void count_wait_for_peer(struct job *job)
{
    if (job->counted_ms == 0)
        return;
    int64_t now_ms = clock_monotonic_ms();
    job->waited_ms = MIN(job->waited_ms + now_ms - job->counted_ms, max_peer_wait_ms(job));
    job->counted_ms = now_ms;
}

/* A pause is a quarter of the wait so far, so a long wait asks seldom and is not much prolonged. */
static void pause_for_peer(struct job *job)
{
    job->state = JOB_WAITING_FOR_PEER;
    job->counted_ms = clock_monotonic_ms();
    job->ask_again_ms =
        job->counted_ms + MIN(MAX(job->waited_ms / 4, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
}

static void follow_task(struct job *job);
static void dispatch(struct scheduler *scheduler);

static void on_task_returned(void *data)
{
    struct job *job = data;
    struct scheduler *scheduler = job->scheduler;
    follow_task(job);
    dispatch(scheduler);
}

static void ask_remote(void *data)
{
    struct task *task = ((struct job *)data)->task;
    task->need = task->type->ask_remote(task);
}

static void start_asking_remote(struct job *job)
{
    job->state = JOB_ASKING_REMOTE;
    offload_waiting(ask_remote, on_task_returned, job);
}

static void step(void *data)
{
    struct job *job = data;
    struct task *task = job->task;
    struct worker_request request = {0};
    const char *workdir = job->worker ? worker_folder(job->worker) : NULL;
    task->need = task->type->step(task, workdir, job->last, &request);
    if (task->need == TASK_NEEDS_COMPILER && job->worker)
        job->message = worker_message_of(&request);
    codec_clear(&worker_request_codec, &request);
    worker_result_clear(&job->result);
}

/* A task cannot go back to its start, so a new one takes its place. */
static void start_over(struct job *job)
{
    struct scheduler *scheduler = job->scheduler;
    struct task *old = job->task;
    HASH_DEL(scheduler->by_identity, job);
    job->task = old->type->renew(old);
    old->type->destroy(old);
    HASH_ADD_KEYPTR(hh, scheduler->by_identity, &job->task->identity, sizeof old->identity, job);
    job->last = NULL;
    job->times_preempted++;
    job->priority = job->waiters ? PRIORITY_INTERACTIVE : PRIORITY_BACKGROUND;
    on_task_returned(job);
}

static void on_worker_result(void *data, const struct worker_result *result)
{
    struct job *job = data;
    if (result->end == WORKER_PREEMPTED) {
        start_over(job);
        return;
    }
    job->result = *result;
    job->result.timeout_ms = job->timeout_ms;
    job->last = &job->result;
    offload(step, on_task_returned, job);
}

static void give_worker_back(struct job *job)
{
    DL_DELETE(job->scheduler->running, job);
    worker_pool_return(&job->scheduler->pool, job->worker);
    job->worker = NULL;
    job->is_being_preempted = false;
    /* Whatever happened to this worker's files has likely happened to the others' too. */
    if (job->task->met_io_error)
        worker_pool_empty(&job->scheduler->pool);
}

/* Gives the task a result that a client has brought, in place of a worker's. */
static void take_result(struct job *job, struct waiter *bringer)
{
    for (struct waiter *waiter = job->waiters; waiter; waiter = waiter->next)
        waiter->has_joined = waiter != bringer;
    job->result = *bringer->result;
    *bringer->result = (struct worker_result){0};
    job->last = &job->result;
    job->state = JOB_STEPPING;
    offload(step, on_task_returned, job);
}

/* Sees to it that some client is doing the job's work, or has done it. This may end the job. */
static void find_client(struct job *job)
{
    bool is_leased = false;
    for (struct waiter *waiter = job->waiters; waiter; waiter = waiter->next) {
        if (waiter->result) {
            take_result(job, waiter);
            return;
        }
        is_leased = is_leased || waiter->has_lease;
    }
    job->state = JOB_LEASED;
    for (struct waiter *waiter = job->waiters; waiter; waiter = waiter->next) {
        if (waiter->has_lease || (is_leased && job->lost_leases < MAX_LOST_LEASES))
            continue;
        is_leased = waiter->has_lease = true;
        job->started_ms = clock_monotonic_ms();
        waiter->on_lease(waiter->owner);
    }
    if (!is_leased)
        end_job(job, &stopping);
}

/* Moves a job, which is in no queue, to the state that its task needs. This may end the job. */
static void follow_task(struct job *job)
{
    enum task_need need = job->task->need;
    if (need == TASK_NEEDS_COMPILER && job->task->runs_in_client) {
        find_client(job);
        return;
    }
    if (need == TASK_NEEDS_COMPILER) {
        assert(job->state == JOB_RUNNING);
        worker_run(job->worker, job->message, on_worker_result, job);
        return;
    }
    if (job->state == JOB_RUNNING)
        give_worker_back(job);
    count_wait_for_peer(job);
    job->counted_ms = 0;

    if (need == TASK_DONE) {
        end_job(job, NULL);
    } else if (!job_is_wanted(job)) {
        end_job(job, &stopping);
    } else if (need == TASK_NEEDS_REMOTE) {
        start_asking_remote(job);
    } else if (need == TASK_NEEDS_PEER) {
        pause_for_peer(job);
    } else if (job->task->runs_in_client) {
        job->state = JOB_STEPPING;
        offload_waiting(step, on_task_returned, job); /* It may claim the remote's lease. */
    } else {
        job->state = JOB_QUEUED;
        job->queued_ms = clock_monotonic_ms();
        DL_APPEND(job->scheduler->queues[job->priority], job);
    }
}

/* ---- Who runs next ---- */

static bool may_start(const struct scheduler *scheduler, enum priority priority)
{
    int64_t running = 0;
    int64_t not_interactive = 0;
    for (const struct job *job = scheduler->running; job; job = job->next) {
        running++;
        not_interactive += job->priority != PRIORITY_INTERACTIVE;
    }
    int64_t all_but_one = MAX(1, scheduler->config->workers - 1);
    if (priority == PRIORITY_BACKGROUND)
        return running < all_but_one;
    return running < scheduler->config->workers &&
           (priority == PRIORITY_INTERACTIVE || not_interactive < all_but_one);
}

static void dispatch(struct scheduler *scheduler)
{
    for (enum priority priority = 0; priority < PRIORITY_COUNT; priority++) {
        while (scheduler->queues[priority] && may_start(scheduler, priority)) {
            struct job *job = scheduler->queues[priority];
            DL_DELETE(scheduler->queues[priority], job);
            DL_APPEND(scheduler->running, job);
            job->state = JOB_RUNNING;
            job->worker = worker_pool_take(&scheduler->pool, job->task->toolchain);
            job->started_ms = clock_monotonic_ms() - job->waited_ms;
            offload(step, on_task_returned, job);
        }
    }
    if (!scheduler->queues[PRIORITY_INTERACTIVE] && !scheduler->queues[PRIORITY_BACKGROUND])
        scheduler->preemptions = 0;
}

static void raise_priority(struct job *job, enum priority priority)
{
    if (job->state == JOB_RUNNING || priority >= job->priority)
        return;
    if (job->state == JOB_QUEUED) {
        DL_DELETE(job->scheduler->queues[job->priority], job);
        DL_APPEND(job->scheduler->queues[priority], job);
    }
    job->priority = priority;
}

/* ---- Limits and deadlines ---- */

static void check_limits(struct job *job, int64_t ran_ms)
{
    int64_t max_bytes = job->scheduler->config->worker_bytes;
    struct kiln_error why;
    if (ran_ms >= job->timeout_ms) {
        explain_timeout(job->timeout_ms, &why);
        worker_interrupt(job->worker, WORKER_OUT_OF_TIME, &why);
    } else if (worker_resident_bytes(job->worker) > max_bytes) {
        error_set(&why, KILN_TIMEOUT,
                  "the compile took more than %" PRId64 " MiB; raise KILN_WORKER_MEMORY",
                  max_bytes >> 20);
        worker_interrupt(job->worker, WORKER_OVER_MEMORY, &why);
    }
}

static void check_pause(struct job *job, int64_t now_ms)
{
    count_wait_for_peer(job);
    job->task->is_impatient = job->waited_ms >= max_peer_wait_ms(job);
    if (job->task->is_impatient || now_ms >= job->ask_again_ms)
        start_asking_remote(job);
}

static void check_waiters(struct job *job, int64_t now_ms, int64_t ran_ms)
{
    struct waiter *waiter = NULL;
    struct waiter *next = NULL;
    DL_FOREACH_SAFE (job->waiters, waiter, next) {
        struct kiln_error why;
        if (waiter->deadline_ms > 0 && now_ms >= waiter->deadline_ms) {
            job->runs_unawaited = true;
            release_waiter(job, waiter, &scheduler_pending);
        } else if (ran_ms >= waiter->timeout_ms && waiter->timeout_ms < job->timeout_ms) {
            explain_timeout(waiter->timeout_ms, &why);
            release_waiter(job, waiter, &why);
        }
    }
}

/* A compile may take minutes, so only a holder that is seen to be suspended loses its lease early.
 */
static bool has_lease_run_out(struct job *job, int64_t now_ms)
{
    if (now_ms - job->started_ms >= job->timeout_ms)
        return true;
    if (now_ms - MAX(job->started_ms, job->holder_checked_ms) < HOLDER_CHECK_MS)
        return false;
    job->holder_checked_ms = now_ms;
    for (const struct waiter *waiter = job->waiters; waiter; waiter = waiter->next) {
        if (waiter->has_lease && !stall_is_suspended(waiter->client))
            return false;
    }
    return true;
}

/* A client that is stopped or stuck must not hold up the others. It may still bring its result. */
static void expire_leases(struct job *job)
{
    struct kiln_error why;
    explain_timeout(job->timeout_ms, &why);
    struct waiter *waiter = NULL;
    struct waiter *next = NULL;
    DL_FOREACH_SAFE (job->waiters, waiter, next) {
        if (waiter->has_lease)
            release_waiter(job, waiter, &why);
    }
    job->lost_leases++;
    find_client(job);
}

static void on_check_due(uv_timer_t *timer)
{
    struct scheduler *scheduler = timer->data;
    int64_t now_ms = clock_monotonic_ms();
    struct job *job = NULL;
    struct job *next = NULL;
    HASH_ITER (hh, scheduler->by_identity, job, next) {
        int64_t ran_ms = job->state == JOB_RUNNING ? now_ms - job->started_ms : 0;
        if (job->state == JOB_RUNNING)
            check_limits(job, ran_ms);
        if (job->state == JOB_WAITING_FOR_PEER)
            check_pause(job, now_ms);
        if (job->waiters)
            job->asked_ms = now_ms;
        check_waiters(job, now_ms, ran_ms);
        if (job->state == JOB_LEASED && has_lease_run_out(job, now_ms))
            expire_leases(job);
    }
    preemption_check(scheduler, now_ms);
}

/* ---- The interface ---- */

static bool has_room(const struct scheduler *scheduler, struct kiln_error *error)
{
    if (uv_is_closing((const uv_handle_t *)&scheduler->timer))
        return error_set(error, stopping.kind, "%s", stopping.message);
    unsigned count = HASH_COUNT(scheduler->by_identity);
    return (count < MAX_JOBS && scheduler->bytes < MAX_BYTES) ||
           error_set(error, KILN_BUSY,
                     "%u compiles of %zu MiB are waiting already; ask again later", count,
                     scheduler->bytes >> 20);
}

static struct job *add_job(struct scheduler *scheduler, struct task *task, enum priority priority)
{
    struct job *job = must_alloc(sizeof *job);
    *job = (struct job){scheduler, task, .priority = priority};
    if (!scheduler->by_identity)
        uv_timer_start(&scheduler->timer, on_check_due, CHECK_INTERVAL_MS, CHECK_INTERVAL_MS);
    HASH_ADD_KEYPTR(hh, scheduler->by_identity, &task->identity, sizeof task->identity, job);
    scheduler->bytes += task->bytes;
    return job;
}

bool scheduler_submit(struct scheduler *scheduler, struct task *task, enum priority priority,
                      int64_t timeout_ms, struct waiter *waiter, struct kiln_error *error)
{
    assert(task->need == TASK_NEEDS_REMOTE || task->need == TASK_NEEDS_WORKER);
    struct job *job = NULL;
    HASH_FIND(hh, scheduler->by_identity, &task->identity, sizeof task->identity, job);
    bool joins = job != NULL;
    if (joins || !has_room(scheduler, error))
        task->type->destroy(task);
    else
        job = add_job(scheduler, task, priority);
    if (!job)
        return false;

    job->asked_ms = clock_monotonic_ms();
    job->timeout_ms = MAX(job->timeout_ms, timeout_ms);
    job->runs_unawaited = job->runs_unawaited || !waiter;
    if (waiter) {
        waiter->has_joined = joins;
        waiter->timeout_ms = timeout_ms;
        waiter->job = job;
        DL_APPEND(job->waiters, waiter);
    }
    if (joins && job->state == JOB_LEASED)
        find_client(job);
    else if (joins)
        raise_priority(job, priority);
    else
        follow_task(job);
    dispatch(scheduler);
    return true;
}

void scheduler_withdraw(struct waiter *waiter)
{
    struct job *job = waiter->job;
    remove_waiter(job, waiter);
    job->lost_leases += waiter->has_lease;
    if (job->state == JOB_LEASED)
        find_client(job);
    else if (!job_is_wanted(job))
        drop_unstarted(job);
}

void scheduler_cancel(struct scheduler *scheduler, enum cancel which)
{
    struct job *job = NULL;
    struct job *next = NULL;
    HASH_ITER (hh, scheduler->by_identity, job, next) {
        /* A daemon that is stopping takes no more frames, so no client could bring its result. */
        if (job->waiters && which == CANCEL_UNAWAITED && job->state != JOB_LEASED)
            continue;
        if (job->state == JOB_RUNNING)
            worker_interrupt(job->worker, WORKER_FAULT, &stopping);
        else
            drop_unstarted(job);
    }
}

bool scheduler_is_idle(const struct scheduler *scheduler)
{
    return !scheduler->by_identity;
}

void scheduler_describe(const struct scheduler *scheduler, json_t *fields)
{
    json_t *compiling = json_array();
    int queued = 0;
    int pchs = 0;
    for (const struct job *job = scheduler->by_identity; job; job = job->hh.next) {
        const struct task *task = job->task;
        json_int_t elapsed_ms = clock_monotonic_ms() - job->started_ms;
        pchs += task->is_pch;
        bool is_compiling = job->state == JOB_RUNNING || job->state == JOB_LEASED;
        queued += !is_compiling;
        int waiters = 0;
        for (const struct waiter *waiter = job->waiters; waiter; waiter = waiter->next)
            waiters++;
        if (is_compiling && task->name)
            json_array_append_new(compiling,
                                  json_pack("{s:s, s:s, s:s, s:I, s:i}", "name", task->name,
                                            "variant", task->variant, "arch", task->arch,
                                            "elapsed_ms", elapsed_ms, "waiters", waiters));
    }
    json_object_update_new(fields, json_pack("{s:i, s:i, s:o, s:i}", "workers",
                                             (int)scheduler->pool.count, "queued", queued,
                                             "compiling", compiling, "pch_building", pchs));
}

void scheduler_init(struct scheduler *scheduler, const struct config *config,
                    struct scratch *scratch)
{
    *scheduler = (struct scheduler){config, .pool = {scratch, .size = config->workers}};
    uv_timer_init(uv_default_loop(), &scheduler->timer);
    scheduler->timer.data = scheduler;
}

void scheduler_close(struct scheduler *scheduler)
{
    assert(scheduler_is_idle(scheduler));
    worker_pool_empty(&scheduler->pool);
    uv_close((uv_handle_t *)&scheduler->timer, NULL);
}
