/*
 * Which files an open store stands on. A connection follows its files wherever they go, so it would
 * carry on writing to a store that has been deleted. Calls block.
 */
#pragma once

#include "client/kiln.h"

#include <stdint.h>

enum store_file {
    STORE_DATABASE,
    STORE_LOG,
    STORE_LOG_INDEX,
    STORE_FILE_COUNT,
};

struct anchor {
    uint64_t inodes[STORE_FILE_COUNT]; /* 0 where there is no such file. */
};

/* `path` is the database's. */
struct anchor anchor_take(const char *path);
bool anchor_holds(const struct anchor *anchor, const char *path);

/* Fails, with the file's name, if one of the store's files is there and cannot be written. */
bool anchor_is_writable(const char *path, struct kiln_error *error);

/* If the database has gone without its log, removes that: it would be replayed into the next. */
void anchor_release(const struct anchor *anchor, const char *path);

/* Moves a store's files to PATH.damaged, in place of those that were moved there before. */
void anchor_set_aside(const char *path);
