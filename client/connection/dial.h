/* Connects to the daemon, and starts it when none runs. Thread-safe; calls wait for the daemon. */
#pragma once

#include "client/connection/settings.h"

/* A read of a connected socket waits no longer than this, so the reader can notice a stall. */
enum { DIAL_READ_TIMEOUT_MS = 100 };

/* Returns a socket to this user's daemon, or -1. It starts one if the settings allow that. */
int dial(const struct settings *settings, struct kiln_error *error);

/* Works like dial(), but never starts a daemon. If none runs, errno is ECONNREFUSED. */
int dial_running(const struct settings *settings, struct kiln_error *error);

/* Returns whether the process at the other end of a socket belongs to this user. */
bool dial_peer_is_own_user(int fd);

/* Returns the pid of that process, or 0 if it is in another container. */
pid_t dial_peer_pid(int fd);
