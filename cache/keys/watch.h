/*
 * Paths that seldom change, such as a toolchain's, looked at again at most once a second.
 *
 * Whatever is worked out from them is labelled with the generation that was current beforehand,
 * and holds for as long as that one is. Thread-safe.
 */
#pragma once

#include "client/base/stamp.h"

/* stamp_of_path(), and the path is watched from now on. */
struct stamp watch_path(const char *path);

/* Looks at all paths if that is due, and returns the generation, which is never 0. Blocks. */
uint64_t watch_refresh(void);

/* Whether that generation is the current one, and no look is due. Never blocks. */
bool watch_holds(uint64_t generation);
