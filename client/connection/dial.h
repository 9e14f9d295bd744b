/* Reaching the daemon, and starting it when none runs. Calls block. */
#pragma once

#include "client/connection/settings.h"

/*
 * A connected socket whose other end is this user's, or -1. It starts the daemon if allowed. A read
 * of the socket waits for WATCHDOG_LOOK_MS at most.
 */
int dial(const struct settings *settings, struct kiln_error *error);

/* The same, but never starts one: where none runs, errno is ECONNREFUSED. */
int dial_running(const struct settings *settings, struct kiln_error *error);

/* Whether the process at the other end of a socket belongs to this user. */
bool dial_peer_is_own_user(int fd);
