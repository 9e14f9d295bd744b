/* A daemon that a client starts serves every other client too, so it must not keep what that client
 * has told the kernel of its own share of the machine. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Takes every core that the control group allows, the hard resource limits, and the ordinary
 * priority if the process may. Call it before there are threads. */
void priority_reset(void);

/* Whether a daemon that `pid` started would have a higher priority or higher limits than this one.
 */
bool priority_is_below(pid_t pid);
