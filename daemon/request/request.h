/* Takes one spec from its frame to its reply. */
#pragma once

#include "daemon/runtime/daemon.h"

/* Answers the ticket later. Call it on the event loop. */
void request_start(struct ticket *ticket);
