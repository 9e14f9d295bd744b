/* One spec, from its frame to its reply: off the loop to look, on it to wait for a compile. */
#ifndef KILN_DAEMON_REQUEST_H
#define KILN_DAEMON_REQUEST_H

#include "daemon/connection.h"

/* Copies the frame, and answers it later. */
void request_start(struct connection *connection, const struct wire_frame *frame);

#endif
