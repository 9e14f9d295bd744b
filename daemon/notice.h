/* What a client's hello asks for and does not get. It reads no file, so it may run on the loop. */
#ifndef KILN_DAEMON_NOTICE_H
#define KILN_DAEMON_NOTICE_H

#include "daemon/config.h"

#include <jansson.h>

/* The first such thing, in words that the caller frees, or NULL. */
char *notice_for_hello(const json_t *hello, const struct config *config);

#endif
