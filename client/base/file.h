/* Whole files, folders, paths, and stamps that tell whether a file has changed. Thread-safe. Calls
 * may wait for the disk, and leave errno set when they fail. */
#pragma once

#include "client/kiln.h"

#include <stdint.h>
#include <sys/stat.h>

/* How often this thread has read or looked at a file through this module. The daemon's memo
 * compares two readings, and so learns whether a reply rests on any file. */
extern _Thread_local uint64_t file_accesses;

/* Reads a file or pipe to its end, and adds a NUL that `size` (which may be NULL) leaves out. The
 * caller frees it. More than `max_bytes` is too_large. */
char *file_read(const char *path, size_t max_bytes, size_t *size, struct kiln_error *error);

/* Does the same for a descriptor, into a *data and a *length that start as NULL and 0. It stops
 * once it has more than `max_bytes`, and sets errno if it fails. The caller frees *data either way.
 */
bool file_read_to_end(int fd, size_t max_bytes, char **data, size_t *length);

bool file_write(const char *path, const void *data, size_t size, struct kiln_error *error);

/* Like file_write(), but readers see the old contents or the new, never a part. */
bool file_replace(const char *path, const void *data, size_t size, struct kiln_error *error);

bool file_write_all(int fd, const void *data, size_t size);

/* Makes a folder and its missing parents, with access for their owner alone. */
bool file_make_folder(const char *path, struct kiln_error *error);

/* Removes what it can of a file or folder, following no links. */
void file_remove_tree(const char *path);

bool file_is_folder(const char *path);
bool file_is_regular(const char *path);

/* Makes a path absolute, from the folder `base` or else the current one. The caller frees it. */
char *path_resolve(const char *base, const char *path);

/* Returns the folder that holds `path`. The caller frees it. */
char *path_parent(const char *path);

/* If `path` is at or below `folder` (which may be NULL), returns the rest: "" or "/...". */
const char *path_below(const char *path, const char *folder);

/* "FILE/<beside>/NAME" stands for NAME in the folder that really holds FILE, once its links are
 * followed. Returns the path that such a path stands for, or else a copy. The caller frees it. */
#define PATH_BESIDE "/<beside>"
char *path_follow_beside(const char *path);

/* "PATH/<listing>" stands for a file that lists the names in the folder PATH. It is empty if PATH
 * is a file, so it shows only that the file is there. It has a stamp, but cannot be opened. */
#define PATH_LISTING "/<listing>"

/* Returns a pointer to the last component of `path`. */
const char *path_name(const char *path);

enum stamp_kind {
    STAMP_ABSENT,
    STAMP_FILE,
    STAMP_FOLDER,
    STAMP_UNKNOWABLE, /* The path is a pipe or a device, or stat() failed for another reason. */
};

/* A stamp is the part of stat() that shows a change without reading the file. A folder has only
 * its kind, device and inode, and whatever else is no regular file has only a kind. There is no
 * padding, so a stamp can be hashed or sent. */
struct stamp {
    int64_t kind;
    uint64_t device;
    uint64_t inode;
    int64_t size;
    int64_t modified_ns;
    int64_t changed_ns; /* This is ctime, which no program can set back. */
};

/* `status` is NULL after a stat() that failed, and errno then says why. */
struct stamp stamp_from_status(const struct stat *status);
struct stamp stamp_of_path(const char *path);

/* Works like stamp_of_path(), but does not count in `file_accesses`. The memo may then keep a reply
 * that rests on the path, so the caller must invalidate such replies when the path changes. */
struct stamp stamp_of_watched_path(const char *path);

bool stamp_equals(const struct stamp *a, const struct stamp *b);

/* Returns whether both paths lead to one regular file. `other` may be NULL. */
bool stamp_is_same_file(const char *path, const char *other);

/* A file's times advance in ticks, so a second write within the tick of the first leaves its stamp
 * the same. Returns how long until that can no longer happen, or 0 if the stamp can be trusted. */
int64_t stamp_unsettled_ms(const struct stamp *stamp);

/* Returns how long ago the file was last changed, as far as its stamp shows. */
int64_t stamp_age_ms(const struct stamp *stamp);

/* Returns whether the file is old enough for its stamp to show any change that is to come. */
bool stamp_is_settled(const struct stamp *stamp);

/* Makes sure that any later write to an open file will change its stamp, and returns false if that
 * cannot be done: the file is too recent, or it is kept in memory, as on tmpfs. What is read after
 * a success is valid for as long as the stamp stays the same. */
bool file_watch_writes(int fd, const struct stamp *stamp);
