/* How a command finds the entries that its client means. Off the loop. */
#ifndef KILN_DAEMON_BROWSE_H
#define KILN_DAEMON_BROWSE_H

#include "cache/bundle/shelves.h"
#include "daemon/commands/commands.h"

/*
 * Opens the bundle that the call names as `bundle`, or else all that its client is served from.
 * Clear the shelves whether this works or not. These leave any error in the call.
 */
bool browse_open(struct call *call, struct shelves *shelves);

/* The call's `key`, which may be a prefix; NULL if it has none. */
const char *browse_prefix(struct call *call);

#endif
