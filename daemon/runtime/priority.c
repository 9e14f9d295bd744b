#include "daemon/runtime/priority.h"

#include "client/base/base.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { IDLE_NICENESS = 20, IOPRIO_OF_PROCESS = 1, IOPRIO_DEFAULT = 0 };

void priority_reset(void)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
    setpriority(PRIO_PROCESS, 0, 0);
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    syscall(SYS_ioprio_set, IOPRIO_OF_PROCESS, 0, IOPRIO_DEFAULT);
}

/* Returns the niceness that a daemon would have if this process started it without privileges. */
static int niceness_of(pid_t pid)
{
    errno = 0;
    int niceness = getpriority(PRIO_PROCESS, (id_t)pid);
    return errno != 0 || sched_getscheduler(pid) == SCHED_IDLE ? IDLE_NICENESS : MAX(niceness, 0);
}

bool priority_is_below(pid_t pid)
{
    int own = niceness_of(0);
    return own > 0 && pid != 0 && niceness_of(pid) < own;
}
