/*
 * Which files an open store stands on. A connection follows its files wherever they go, so it would
 * carry on writing to a store that has been deleted. Calls block.
 */
#pragma once

#include "cache/store/schema.h"

struct anchor {
    uint64_t inodes[STORE_FILE_COUNT]; /* 0 where there is no such file. */
};

/* `path` is the database's. */
struct anchor anchor_take(const char *path);
bool anchor_holds(const struct anchor *anchor, const char *path);

/* If the database has gone without its log, removes that: it would be replayed into the next. */
void anchor_release(const struct anchor *anchor, const char *path);
