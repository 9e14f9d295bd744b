/* Judges a daemon that owes a reply and has gone silent. One that is only slow sends a pulse every
 * second, so a long silence means that it is suspended or stuck. */
#pragma once

#include "client/protocol/wire.h"

#include <sys/types.h>

/* Whether a signal has stopped a process, as Ctrl-Z does. False if that cannot be seen. */
bool stall_is_suspended(pid_t pid);

/* Whether a silence this long, on a connected socket, shows that no answer is on its way. A process
 * that can be seen to be suspended need not have been silent for long. */
bool stall_is_evident(int fd, int64_t silent_ms);

/* Returns the `wait_ms` of an encoded request, or -1 if it is not a spec that has one. */
int64_t stall_wait_ms_of(const char *request, size_t size);

/* Returns the reply that stands in for the daemon's once a spec's `wait_ms` has passed. */
struct wire_frame stall_pending_reply(void);
