/* The daemon's life: it listens, does its chores, and stops. It belongs to the event loop. */
#pragma once

#include "daemon/runtime/config.h"

/* Serves until the daemon is stopped or idle. If another daemon has the socket already, that is an
 * error only in the foreground. */
bool server_run(const struct config *config, struct kiln_error *error);
