/* Whole files and folders. Calls block, and leave errno set when they fail. */
#pragma once

#include "client/kiln.h"

/*
 * Reads a file or pipe to its end, and adds a NUL that `size` (which may be NULL) leaves out. The
 * caller frees it. More than `max_bytes` is too_large.
 */
char *file_read(const char *path, size_t max_bytes, size_t *size, struct kiln_error *error);

bool file_write(const char *path, const void *data, size_t size, struct kiln_error *error);

/* Like file_write(), but readers see the old contents or the new, never a part. */
bool file_replace(const char *path, const void *data, size_t size, struct kiln_error *error);

bool file_write_all(int fd, const void *data, size_t size);

/* Makes a folder and its missing parents, for their owner alone. */
bool file_make_folder(const char *path, struct kiln_error *error);

/* Removes what it can of a file or folder, following no links. */
void file_remove_tree(const char *path);

bool file_is_folder(const char *path);
bool file_is_regular(const char *path);

/* `path` as seen from the folder `base`, or from the current one if that is NULL. Caller frees. */
char *path_resolve(const char *base, const char *path);

/* The folder that holds `path`. Caller frees. */
char *path_parent(const char *path);

/* What follows `folder`, which may be NULL, in a path at or below it: "" or "/...". Else NULL. */
const char *path_below(const char *path, const char *folder);

/* The last component, within `path`. */
const char *path_name(const char *path);
