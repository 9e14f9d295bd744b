/* Whether a block stands in a rung's way. Thread-safe; calls block. */
#ifndef KILN_DAEMON_BAN_H
#define KILN_DAEMON_BAN_H

#include "cache/cache.h"
#include "daemon/compile/subject.h"

/*
 * Each returns true with `reason` set to blocked or mismatch, or to io_error if the blocks cannot
 * be read. The first spares a look-up and a compile; the second catches what only an entry shows.
 */
bool ban_on_subject(struct cache *cache, const struct subject *subject, struct kiln_error *reason);
bool ban_on_entry(struct cache *cache, const struct entry *entry, struct kiln_error *reason);

#endif
