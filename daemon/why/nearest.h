/* The entry that comes closest to serving a request that misses. Calls block. */
#ifndef KILN_DAEMON_NEAREST_H
#define KILN_DAEMON_NEAREST_H

#include "cache/bundle/shelves.h"
#include "daemon/compile/lookup.h"

/* Sets `nearest`, which may be null, and `differences` (see differences.h) in `fields`. */
void nearest_describe(const struct shelves *shelves, const struct lookup *lookup, json_t *fields);

#endif
