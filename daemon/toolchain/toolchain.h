/*
 * An installed compiler: where its parts are, and what identifies it. There is one object for each
 * set of library files; it never changes, and lasts as long as the daemon. Thread-safe; calls
 * block.
 */
#ifndef KILN_DAEMON_TOOLCHAIN_H
#define KILN_DAEMON_TOOLCHAIN_H

#include "cache/cache.h"
#include "daemon/toolchain/layout.h"

struct toolchain;

/*
 * The toolchain at this layout, which is taken over. Work on its digest starts in the background.
 */
struct toolchain *toolchain_get(struct layout *layout, struct cache *cache);
void toolchain_free_all(void);

/* Never blocks. */
const struct layout *toolchain_layout(const struct toolchain *toolchain);

/* Of the libraries' contents. The first time that these files are seen, it takes a while. */
struct digest toolchain_digest(struct toolchain *toolchain);

/* Whether the libraries are still the files that the digest stands for. */
bool toolchain_is_intact(const struct toolchain *toolchain);

/* Whether the system headers are as an entry's `system` says, in this generation of the watch. */
bool toolchain_system_holds(struct toolchain *toolchain, const struct digest *system,
                            uint64_t generation);

#endif
