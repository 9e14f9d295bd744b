/* Watches paths that seldom change, such as a toolchain's, by looking at each at most once a
 * second. A counter called the generation rises whenever one of them has changed. A caller notes
 * the generation, works something out from watched paths, and may reuse that for as long as the
 * generation stays the same. Thread-safe. */
#pragma once

#include "client/base/base.h"

/* Returns the stamp of a path, and watches the path from now on. */
struct stamp watch_path(const char *path);

/* Starts a new generation at the next look, for a watched path whose stamp may hide a change. */
void watch_distrust(const char *path);

/* Looks at all paths if a second has passed, and returns the generation, which is never 0. May wait
 * for the disk. */
uint64_t watch_refresh(void);

/* Whether that generation is still the current one, with no look overdue. It never waits. */
bool watch_holds(uint64_t generation);
