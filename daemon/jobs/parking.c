#include "daemon/jobs/parking.h"

#include "client/base/clock.h"
#include "daemon/jobs/job.h"
#include "daemon/offload.h"

#include <sys/param.h>

enum {
    SHORTEST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 1000
};

/* Half of the shortest timeout, which leaves the other half for compiling here after all. */
static int64_t patience_ms(const struct job *job)
{
    int64_t timeout_ms = job->timeout_ms;
    for (const struct waiter *waiter = job->waiters; waiter; waiter = waiter->next)
        timeout_ms = MIN(timeout_ms, waiter->timeout_ms);
    return timeout_ms / 2;
}

static void count_wait(struct job *job)
{
    struct parking *parking = &job->parking;
    if (parking->waiting_since_ms == 0)
        return;
    int64_t now_ms = clock_monotonic_ms();
    parking->waited_ms =
        MIN(parking->waited_ms + now_ms - parking->waiting_since_ms, patience_ms(job));
    parking->waiting_since_ms = now_ms;
}

/* A pause is a quarter of the wait so far, so a long wait asks seldom and is not much prolonged. */
static void start_pause(struct parking *parking)
{
    int64_t pause_ms = MIN(MAX(parking->waited_ms / 4, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    parking->waiting_since_ms = clock_monotonic_ms();
    parking->due_ms = parking->waiting_since_ms + pause_ms;
}

static void consult(void *data)
{
    struct job *job = data;
    job->parking.readiness = job->task->type->consult(job->task);
}

static void on_consulted(void *data)
{
    struct job *job = data;
    struct parking *parking = &job->parking;
    count_wait(job);
    parking->consulting = false;
    parking->parked = parking->readiness == TASK_WAITS;
    parking->waiting_since_ms = 0;
    if (parking->parked)
        start_pause(parking);
    parking->on_answer(job, parking->readiness);
}

static void start_consulting(struct job *job)
{
    job->parking.consulting = true;
    offload_waiting(consult, on_consulted, job);
}

void parking_enter(struct job *job, void (*on_answer)(struct job *job, enum readiness readiness))
{
    job->task->consults = false;
    job->parking.parked = true;
    job->parking.on_answer = on_answer;
    if (job->started_ms == 0)
        start_consulting(job);
    else
        start_pause(&job->parking);
}

void parking_check(struct job *job)
{
    struct parking *parking = &job->parking;
    if (!parking->parked || parking->consulting)
        return;
    count_wait(job);
    job->task->impatient = parking->waited_ms >= patience_ms(job);
    if (job->task->impatient || clock_monotonic_ms() >= parking->due_ms)
        start_consulting(job);
}
