/* A daemon that a client starts serves every other client too, so it must not keep what that client
 * has told the kernel's schedulers. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Takes every core that the control group allows, and the ordinary priority if the process may.
 * Call it before there are threads. */
void priority_reset(void);

/* Whether this process has a lowered priority, and a daemon started by `pid` would do better. */
bool priority_is_below(pid_t pid);
