/* What the file system says of a path: enough to tell, without reading it, that it changed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum stamp_kind {
    STAMP_ABSENT,
    STAMP_FILE,
    STAMP_FOLDER,
    STAMP_UNKNOWABLE, /* A pipe or a device, or the machine would not say. */
};

/* Only a file has more than a kind. There is no padding, so a stamp can be hashed or sent. */
struct stamp {
    int64_t kind;
    uint64_t device;
    uint64_t inode;
    int64_t size;
    int64_t modified_ns;
    int64_t changed_ns; /* No program can set this one back. */
};

/*
 * How often this thread has read or looked at a file through this module or file.h. The daemon's
 * memo compares two readings, and so learns whether a reply rests on any file.
 */
extern _Thread_local uint64_t file_accesses;

/* `status` is NULL after a call that failed, which errno then explains. */
struct stamp stamp_from_status(const struct stat *status);
struct stamp stamp_of_path(const char *path);

/* The same, but it does not count as an access. The caller must outdate replies on any change. */
struct stamp stamp_of_watched_path(const char *path);
bool stamp_equals(const struct stamp *a, const struct stamp *b);

/* Whether both paths lead to one regular file. `other` may be NULL. */
bool stamp_is_same_file(const char *path, const char *other);

/*
 * A file's times advance in ticks, so a second write within the tick of the first leaves its stamp
 * the same. This is how long until that can no longer happen; 0 once the stamp can be trusted.
 */
int64_t stamp_unsettled_ms(const struct stamp *stamp);
