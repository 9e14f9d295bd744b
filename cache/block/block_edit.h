/* Changes a file of blocks. An edit holds the file's lock from its read to its write, so no other
 * thread's or daemon's change is lost. Calls may wait for the disk and for that lock. */
#pragma once

#include "client/base/base.h"

struct block_edit {
    json_t *records; /* The file's blocks, for the caller to change. */
    char *path;      /* The file itself, where the path that was given is a link to it. */
    int lock_fd;
};

/* Declares an edit that ends when it leaves scope. Whatever was not saved is then dropped. */
#define AUTO_BLOCK_EDIT __attribute__((cleanup(block_edit_end))) struct block_edit

/* End the edit whether this works or not. */
bool block_edit_begin(struct block_edit *edit, const char *path, struct kiln_error *error);
void block_edit_end(struct block_edit *edit);

/* Readers see the old list or the new, even after a power failure. */
bool block_edit_save(const struct block_edit *edit, struct kiln_error *error);
