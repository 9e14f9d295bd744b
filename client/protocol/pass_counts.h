/* Counts the work that a stand-in has passed to the real tool. `tool` is "hiprtc" or "cc". The
 * counts are kept in the cache folder, because one reason to pass is that no daemon runs. Any
 * number of processes may add to them at once. Calls may wait for the disk. */
#pragma once

#include "client/base/base.h"

/* Returns whether a stand-in passes on a valid spec that has failed for this reason. */
bool pass_counts_includes(enum kiln_class reason);

/* `reason` is an identifier. Where nothing can be written, nothing is counted. */
void pass_counts_add(const char *cache_folder, const char *tool, const char *reason,
                     const char *detail);

/* Counts work that was not passed on, for a stand-in whose work is several requests to a daemon. */
void pass_counts_add_served(const char *cache_folder, const char *tool, bool is_hit);

/* Returns the tool's field of `kiln stats`, which the caller releases. */
json_t *pass_counts_read(const char *cache_folder, const char *tool);
