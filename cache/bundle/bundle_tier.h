/* Serves entries from the bundle at one path. The file may be missing, damaged or replaced at any
 * time, so it is watched (see watch.h). Thread-safe; calls may wait for the disk. */
#pragma once

#include "cache/entry/entry.h"

struct bundle_tier;

/* These two never wait. A bundle that is optional counts as empty while its file is missing. */
struct bundle_tier *bundle_tier_new(const char *path, bool is_optional);
void bundle_tier_free(struct bundle_tier *tier);

/* Offers the exact target's entries first, and fills in `problem` if the file is known to have one.
 * Given a request's `inputs`, it offers the entries that any release of Kiln made for those. */
void bundle_tier_search(struct bundle_tier *tier, struct query *query, const json_t *inputs,
                        struct kiln_error *problem);

/* Reads the whole file, once for each version of it. Intact entries are served even if it fails. */
bool bundle_tier_verify(struct bundle_tier *tier, struct kiln_error *problem);

/* Adds the facts that an entry's `system` names. Fails if they are lost or damaged. */
bool bundle_tier_system_facts(struct bundle_tier *tier, const struct digest *system,
                              struct string_map *facts);
