/* A compile that nobody waits for gives its worker to one that is wanted more. */
#pragma once

#include "daemon/jobs/scheduler.h"

/* Interrupts the job that must give way, if there is one, and puts its successor first in its
 * queue. The scheduler calls this at each of its checks. */
void preemption_check(struct scheduler *scheduler, int64_t now_ms);
