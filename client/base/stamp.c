#include "client/base/stamp.h"

#include "client/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum { KERNEL_TICK_MS = 12, COARSE_FILE_SYSTEM_TICK_MS = 2000 };

_Thread_local uint64_t file_accesses;

static int64_t to_ns(struct timespec time)
{
    /* Unsigned, since a file may claim any date. */
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

struct stamp stamp_from_status(const struct stat *status)
{
    if (!status) {
        bool absent = errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG;
        return (struct stamp){.kind = absent ? STAMP_ABSENT : STAMP_UNKNOWABLE};
    }
    if (!S_ISREG(status->st_mode))
        return (struct stamp){.kind = S_ISDIR(status->st_mode) ? STAMP_FOLDER : STAMP_UNKNOWABLE};
    return (struct stamp){
        .kind = STAMP_FILE,
        .device = status->st_dev,
        .inode = status->st_ino,
        .size = status->st_size,
        .modified_ns = to_ns(status->st_mtim),
        .changed_ns = to_ns(status->st_ctim),
    };
}

struct stamp stamp_of_path(const char *path)
{
    file_accesses++;
    return stamp_of_watched_path(path);
}

struct stamp stamp_of_watched_path(const char *path)
{
    struct stat status;
    return stamp_from_status(fstatat(AT_FDCWD, path, &status, 0) == 0 ? &status : NULL);
}

bool stamp_equals(const struct stamp *a, const struct stamp *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

bool stamp_is_same_file(const char *path, const char *other)
{
    struct stamp stamp = stamp_of_path(path);
    struct stamp other_stamp = stamp_of_path(other ? other : "");
    return stamp.kind == STAMP_FILE && stamp_equals(&stamp, &other_stamp);
}

int64_t stamp_unsettled_ms(const struct stamp *stamp)
{
    bool whole_seconds = stamp->changed_ns % 1000000000 == 0;
    int64_t tick_ms = whole_seconds ? COARSE_FILE_SYSTEM_TICK_MS : KERNEL_TICK_MS;
    int64_t age_ms = clock_wall_ms() - stamp->changed_ns / 1000000;
    /* A time far ahead of ours comes from another machine's clock, and no wait would help. */
    return age_ms < tick_ms && age_ms > -tick_ms ? tick_ms - age_ms : 0;
}
