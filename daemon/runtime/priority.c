#include "daemon/runtime/priority.h"

#include "client/base/base.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { IDLE_NICENESS = 20, IOPRIO_OF_PROCESS = 1, IOPRIO_DEFAULT = 0 };

/* The limits that would make compiles fail. */
static const int limits[] = {RLIMIT_AS, RLIMIT_CPU, RLIMIT_DATA, RLIMIT_FSIZE};

void priority_reset(void)
{
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct rlimit limit;
        if (getrlimit(limits[i], &limit) == 0)
            setrlimit(limits[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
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

/* Limits come before niceness, since they make compiles fail. The other process must be behind in
 * none of them, or two clients would take turns at handing over. */
bool priority_is_below(pid_t pid)
{
    bool is_ahead = niceness_of(pid) < niceness_of(0);
    bool is_behind = false;
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct rlimit own = {0};
        struct rlimit other = {0};
        getrlimit(limits[i], &own);
        prlimit(pid, limits[i], NULL, &other);
        is_ahead = is_ahead || other.rlim_max > own.rlim_max;
        is_behind = is_behind || other.rlim_max < own.rlim_max;
    }
    return is_ahead && !is_behind;
}
