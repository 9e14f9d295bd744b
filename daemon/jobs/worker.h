/* A folder, and a process of one toolchain that is replaced as needed. On the loop. */
#ifndef KILN_DAEMON_JOBS_WORKER_H
#define KILN_DAEMON_JOBS_WORKER_H

#include "daemon/jobs/task.h"

struct worker;

/* It takes `folder` over. The process starts now, so that it loads while an order is prepared. */
struct worker *worker_new(struct toolchain *toolchain, char *folder);

/* Ends the process, removes the folder and frees the worker. It must have no order. */
void worker_retire(struct worker *worker);

const char *worker_folder(const struct worker *worker);
struct toolchain *worker_toolchain(const struct worker *worker);

/* Whether it may serve another task. */
bool worker_is_fit(const struct worker *worker);

/* Borrows the order. `on_ended`, which may be called at once, takes over what the ending holds. */
void worker_run(struct worker *worker, json_t *order,
                void (*on_ended)(void *data, const struct ending *ending), void *data);

/* Kills the process, so that the order ends in this way. Does nothing if there is no order. */
void worker_interrupt(struct worker *worker, enum ending_kind kind, const struct kiln_error *why);

/* Of the order in hand; 0 if there is none. */
int64_t worker_resident_bytes(const struct worker *worker);

#endif
