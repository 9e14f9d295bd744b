/* The task that puts one order to a worker, and keeps its answer. */
#ifndef KILN_DAEMON_QUESTION_H
#define KILN_DAEMON_QUESTION_H

#include "daemon/jobs/task.h"

/* It takes a reference to the order. */
struct task *question_task_new(struct toolchain *toolchain, json_t *order);

/* Once it is done: adds the worker's answer to `fields`, or fails as the worker did. */
bool question_read_answer(const struct task *task, json_t *fields, struct kiln_error *error);

#endif
