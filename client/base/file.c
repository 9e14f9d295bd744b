#include "client/base/base.h"

#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>

_Thread_local uint64_t file_accesses;

/* Reads until the end, or until more than `max_bytes` have come. A file in /proc or a pipe has no
 * size, so the size is only the first guess at the room that is needed. */
bool file_read_to_end(int fd, size_t max_bytes, char **data, size_t *length)
{
    enum { MIN_ROOM = 4096 };
    struct stat status;
    size_t room = MIN_ROOM + (fstat(fd, &status) == 0 ? MIN((size_t)status.st_size, max_bytes) : 0);
    for (ssize_t count = 1; count > 0 && *length <= max_bytes;) {
        room = *length < room ? room : 2 * room;
        char *larger = realloc(*data, room + 1);
        if (!larger)
            return false;
        *data = larger;
        count = TEMP_FAILURE_RETRY(read(fd, *data + *length, room - *length));
        if (count < 0)
            return false;
        *length += (size_t)count;
        (*data)[*length] = '\0';
    }
    return true;
}

char *file_read(const char *path, size_t max_bytes, size_t *size, struct kiln_error *error)
{
    char *data = NULL;
    size_t length = 0;
    file_accesses++;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool complete = (fd >= 0 && file_read_to_end(fd, max_bytes, &data, &length)) ||
                    error_from_errno(error, "cannot read %s", path);
    if (fd >= 0)
        close(fd);
    if (complete && length > max_bytes)
        complete = error_set(error, KILN_TOO_LARGE, "%s is larger than %zu bytes", path, max_bytes);
    if (!complete) {
        free(data);
        return NULL;
    }
    if (size)
        *size = length;
    return data;
}

bool file_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool file_write(const char *path, const void *data, size_t size, struct kiln_error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool written = fd >= 0 && file_write_all(fd, data, size);
    if (fd >= 0 && close(fd) != 0)
        written = false;
    return written || error_from_errno(error, "cannot write %s", path);
}

bool file_replace(const char *path, const void *data, size_t size, struct kiln_error *error)
{
    AUTO_FREE char *partial = text_format("%s.%d.partial", path, gettid());
    if (!partial)
        return error_no_memory(error);
    if (file_write(partial, data, size, NULL) && rename(partial, path) == 0)
        return true;
    error_from_errno(error, "cannot write %s", path);
    unlink(partial);
    return false;
}

bool file_make_folder(const char *path, struct kiln_error *error)
{
    AUTO_FREE char *prefix = text_format("%s/", path);
    if (!prefix)
        return error_no_memory(error);
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!file_is_folder(prefix) && mkdir(prefix, 0700) != 0 && errno != EEXIST)
            return error_from_errno(error, "cannot make the folder %s", prefix);
        *slash = '/';
    }
    return file_is_folder(path) || error_set(error, KILN_IO_ERROR, "%s is not a folder", path);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    remove(path);
    return 0;
}

void file_remove_tree(const char *path)
{
    nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

bool file_is_folder(const char *path)
{
    return stamp_of_path(path).kind == STAMP_FOLDER;
}

bool file_is_regular(const char *path)
{
    return stamp_of_path(path).kind == STAMP_FILE;
}

/* ---- Paths ---- */

char *path_resolve(const char *base, const char *path)
{
    if (path[0] == '/')
        return strdup(path);
    AUTO_FREE char *current = base ? NULL : getcwd(NULL, 0);
    const char *folder = base ? base : current;
    if (!folder)
        return NULL;
    while (text_starts_with(path, "./"))
        path += 2;
    if (text_equals(path, "."))
        return strdup(folder);
    return text_format("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", path);
}

char *path_parent(const char *path)
{
    AUTO_FREE char *copy = strdup(path);
    return copy ? strdup(dirname(copy)) : NULL;
}

const char *path_below(const char *path, const char *folder)
{
    const char *rest = folder ? text_after(path, folder) : NULL;
    return rest && (*rest == '/' || *rest == '\0') ? rest : NULL;
}

char *path_follow_beside(const char *path)
{
    const char *mark = strstr(path, PATH_BESIDE);
    AUTO_FREE char *file = mark ? strndup(path, (size_t)(mark - path)) : NULL;
    AUTO_FREE char *real = file ? realpath(file, NULL) : NULL;
    return real ? text_format("%s%s", dirname(real), mark + strlen(PATH_BESIDE)) : strdup(path);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* ---- Stamps ---- */

enum {
    KERNEL_TICK_MS = 12,
    COARSE_FILE_SYSTEM_TICK_MS = 2000,
    RECENT_MS = 1000, /* A write sets the times before it copies its bytes, and may be under way. */
};

static int64_t to_ns(struct timespec time)
{
    /* The arithmetic is unsigned because a file may have a date that overflows it. */
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

struct stamp stamp_from_status(const struct stat *status)
{
    if (!status) {
        bool absent = errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG;
        return (struct stamp){.kind = absent ? STAMP_ABSENT : STAMP_UNKNOWABLE};
    }
    if (S_ISDIR(status->st_mode))
        return (struct stamp){STAMP_FOLDER, .device = status->st_dev, .inode = status->st_ino};
    if (!S_ISREG(status->st_mode))
        return (struct stamp){.kind = STAMP_UNKNOWABLE};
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

/* No real file has a negative size, so a listing's stamp is never that of its path. */
static struct stamp stamp_of_listing(const char *listing)
{
    AUTO_FREE char *path = strndup(listing, strlen(listing) - strlen(PATH_LISTING));
    struct stat status;
    if (!path || fstatat(AT_FDCWD, path, &status, 0) != 0)
        return stamp_from_status(NULL);
    int64_t changed_ns = S_ISDIR(status.st_mode) ? to_ns(status.st_ctim) : 0;
    return (struct stamp){STAMP_FILE, status.st_dev, status.st_ino, -1, .changed_ns = changed_ns};
}

struct stamp stamp_of_watched_path(const char *path)
{
    if (text_ends_with(path, PATH_LISTING))
        return stamp_of_listing(path);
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

int64_t stamp_age_ms(const struct stamp *stamp)
{
    return clock_wall_ms() - stamp->changed_ns / 1000000;
}

int64_t stamp_unsettled_ms(const struct stamp *stamp)
{
    bool whole_seconds = stamp->changed_ns % 1000000000 == 0;
    int64_t tick_ms = whole_seconds ? COARSE_FILE_SYSTEM_TICK_MS : KERNEL_TICK_MS;
    int64_t age_ms = stamp_age_ms(stamp);
    /* A time far ahead of ours comes from another machine's clock, and no wait would help. */
    return age_ms < tick_ms && age_ms > -tick_ms ? tick_ms - age_ms : 0;
}

bool stamp_is_settled(const struct stamp *stamp)
{
    return stamp_unsettled_ms(stamp) == 0 && imaxabs(stamp_age_ms(stamp)) >= RECENT_MS;
}

/* Pages on these are never written back. An overlay that cannot map extents may lie on one. */
static bool may_be_in_memory(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) != 0 || system.f_type == TMPFS_MAGIC ||
           system.f_type == RAMFS_MAGIC || system.f_type == HUGETLBFS_MAGIC ||
           system.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* A write through a mapping sets a file's times only if it finds its page clean. So this has the
 * dirty pages written back, after which the next write through any mapping sets them again. */
bool file_watch_writes(int fd, const struct stamp *stamp)
{
    if (!stamp_is_settled(stamp))
        return false;
    /* Asking for a file's extents does that without fdatasync()'s wait for the journal and the
     * drive's cache. Unlike sync_file_range(), it also reaches the file below an overlay. */
    struct fiemap extents = {.fm_length = 1, .fm_flags = FIEMAP_FLAG_SYNC};
    if (ioctl(fd, FS_IOC_FIEMAP, &extents) == 0)
        return true;
    /* A file system that cannot be written, such as squashfs, gives EINVAL. */
    return !may_be_in_memory(fd) && (fdatasync(fd) == 0 || errno == EINVAL);
}
