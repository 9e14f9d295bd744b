/* Counts the work that the drop-in hipRTC has passed to the real library. The counts are kept in
 * the cache folder, because one reason to pass is that no daemon runs. Any number of processes may
 * add to them at once. Calls may wait for the disk. */
#pragma once

#include "client/base/base.h"

/* Returns whether the drop-in passes on a valid spec that has failed for this reason. */
bool pass_counts_includes(enum kiln_class reason);

/* `reason` is an identifier. Where nothing can be written, nothing is counted. */
void pass_counts_add(const char *cache_folder, const char *reason, const char *detail);

/* Returns the `hiprtc` field of `kiln stats`, which the caller releases. Its "served" and "hits"
 * are 0, for a daemon to fill in. */
json_t *pass_counts_read(const char *cache_folder);
