/*
 * The count of what the drop-in hipRTC has passed to the real library. It is kept in the cache
 * folder and not in the daemon, since one reason to pass is that there is none. Any number of
 * processes may add to it at once. Calls block.
 */
#pragma once

#include "client/kiln.h"

#include <jansson.h>

/* Whether the drop-in passes a spec on, when the daemon has accepted it and gives this reason. */
bool pass_counts_includes(enum kiln_class reason);

/* `reason` is an identifier. Where nothing can be written, nothing is counted. */
void pass_counts_add(const char *cache_folder, const char *reason, const char *detail);

/*
 * {"served": 0, "hits": 0, "passed": N, "passed_by_reason": {...}, "last_passed": DETAIL}. The
 * first two are for a daemon to fill in. The caller releases it.
 */
json_t *pass_counts_read(const char *cache_folder);
