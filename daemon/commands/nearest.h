/* The entry that comes closest to serving a request that misses. Calls block. */
#pragma once

#include "cache/bundle/readers.h"
#include "daemon/compile/compile.h"

/* Sets `nearest`, which may be null, and `differences` (see differences.h) in `fields`. */
void nearest_describe(const struct readers *readers, const struct miss *miss, json_t *fields);
