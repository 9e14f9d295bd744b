/* Remembers that a request waited for the daemon in vain, so that the compiles after it do not each
 * wait as long. Thread-safe. */
#pragma once

#include "client/base/base.h"

/* Notes a request that got no answer. */
void outage_note_failure(const char *socket_path, int64_t waited_ms);

/* Fails while the daemon is not worth asking. Outside an outage only the first call looks. */
bool outage_check(const char *socket_path, struct kiln_error *error);

/* Returns whether the socket takes a connection at once. */
bool outage_finds_listener(const char *socket_path);
