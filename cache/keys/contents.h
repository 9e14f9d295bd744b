/* The digests of files, which are remembered for as long as their stamps stay the same. A file
 * whose stamp might not show a write is read every time. Thread-safe; calls may wait for the disk.
 */
#pragma once

#include "cache/keys/digest.h"

/* What is at a path. Only a regular file has a digest. A file that cannot be read, or that keeps
 * changing while it is read, has a stamp of the kind STAMP_UNKNOWABLE. */
struct contents {
    struct stamp stamp;
    struct digest digest;
    bool tells_time; /* The file's text holds __TIME__, __DATE__ or __TIMESTAMP__. */
    bool is_steady;  /* Any write will change the stamp: see file_watch_writes(). */
};

struct contents contents_of_path(const char *path);

/* Reads a private copy of the file that has this stamp, and remembers nothing. */
struct contents contents_of_copy(const char *copy, const struct stamp *stamp);

bool contents_tell_time(const char *text, size_t size);
