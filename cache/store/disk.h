/*
 * A cache folder's store, shared by threads: one connection writes and any number read, so a read
 * never waits for a write. A store that cannot be had is no error, only a cache that forgets.
 */
#pragma once

#include "cache/store/sql.h"

struct disk;

/* `on_lost` hears, on any thread, that what was stored is gone. It must not use the disk. */
struct disk *disk_open(const char *folder, void (*on_lost)(void *owner), void *owner);
void disk_close(struct disk *disk);

/*
 * Lets go of a store that has been deleted or replaced, and sets aside one that proved damaged. The
 * next write makes a new one. Not to be called during a write.
 */
void disk_check(struct disk *disk);

/* Each lends a connection, or returns NULL and needs no end. */
struct sql *disk_begin_read(struct disk *disk);
void disk_end_read(struct disk *disk, struct sql *store);
struct sql *disk_begin_write(struct disk *disk);
bool disk_end_write(struct disk *disk); /* Commits, and says whether that worked. */

/* Fails with what last went wrong, unless a write has worked since. Never blocks. */
bool disk_is_well(struct disk *disk, struct kiln_error *problem);
