/* A job that has neither a worker nor a place in a queue, while its task consults. On the loop. */
#ifndef KILN_DAEMON_PARKING_H
#define KILN_DAEMON_PARKING_H

#include "daemon/jobs/task.h"

struct job;

struct parking {
    bool parked;
    bool consulting; /* The task is on another thread, so the job must not end. */
    enum readiness readiness;
    void (*on_answer)(struct job *job, enum readiness readiness);
    int64_t due_ms;           /* Of the next consultation. */
    int64_t waiting_since_ms; /* For another machine; 0 if it is not. */
    int64_t waited_ms;        /* In all. It counts against the job's timeout. */
};

/*
 * The task consults at once if it has never run, and otherwise after a pause. `on_answer` follows
 * each consultation, and the job stays parked only if the answer is TASK_WAITS.
 */
void parking_enter(struct job *job, void (*on_answer)(struct job *job, enum readiness readiness));

/* Has the task consult again, if that is due. */
void parking_check(struct job *job);

#endif
