/* Finds and reads the files that list a client's blocks. Calls may wait for the disk. */
#pragma once

#include "client/base/base.h"

/* The daemon starts an io_error with these words when it cannot read a list of blocks. The drop-in
 * passes any other io_error on to the real library, and must not pass this one. */
#define BLOCKS_UNREADABLE_PREFIX "the kernel may be blocked"

struct block_files {
    /* New blocks go here: KILN_BLOCKS, or a file in the user's state folder. */
    char *own;
    /* The cache folder's list is in force too, and the daemon copies its blocks to `own`. It is
     * the same file as `own` for a user who has no state folder. */
    char *in_cache;
};

/* `chosen` is the value of KILN_BLOCKS, or NULL. Clear the files whether this works or not. */
bool block_files_find(struct block_files *files, const char *chosen, const char *cache_folder,
                      struct kiln_error *error);
void block_files_clear(struct block_files *files);

/* Returns a file's blocks as an array of objects that each have a whole `key`. The caller releases
 * it. A file that is absent has none. One that is damaged or out of reach is an io_error. */
json_t *block_file_read(const char *path, struct kiln_error *error);

/* A block holds for every client of the cache through which it was made, even one with another home
 * folder. So the cache keeps a register of the files that took such blocks. Returns its path. */
char *block_files_register(const char *in_cache);

/* Returns the paths of all the files that are in force, which the caller releases: `own`,
 * `in_cache` and then those of the register. */
json_t *block_files_list(const char *own, const char *in_cache, struct kiln_error *error);

/* Returns the blocks of all those files, as block_file_read() does for one. */
json_t *block_files_read(const struct block_files *files, struct kiln_error *error);
