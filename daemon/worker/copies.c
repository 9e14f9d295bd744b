#include "daemon/worker/copies.h"

#include "daemon/worker/protocol.h"

#include <fcntl.h>
#include <sys/sendfile.h>

/* This file calls openat(), since open() is the view's own, and would trace the copy. */

void copies_clear(const char *folder)
{
    AUTO_FREE char *copies = must_format("%s/" TRACE_COPIES_FOLDER, folder);
    file_remove_tree(copies);
}

/* The copy keeps the original's time, which __TIMESTAMP__ shows. */
static bool copy_file(int from, int to)
{
    ssize_t count = 0;
    for (off_t offset = 0; (count = sendfile(to, from, &offset, WORKER_MAX_FILE_BYTES)) > 0;)
        continue;
    struct stat status;
    return count == 0 && fstat(from, &status) == 0 &&
           futimens(to, (struct timespec[]){status.st_atim, status.st_mtim}) == 0;
}

static bool make_copy(int fd, const char *path)
{
    AUTO_FREE char *parent = must(path_parent(path));
    mkdir(parent, 0700);
    int copy = openat(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (copy < 0)
        return false;
    bool is_copied = copy_file(fd, copy);
    return close(copy) == 0 && is_copied;
}

int copies_substitute(const char *folder, int fd, struct trace_record *record)
{
    AUTO_FREE char *path = trace_copy_path(folder, &record->stamp);
    bool has_copy = file_is_regular(path);
    if (!has_copy && file_watch_writes(fd, &record->stamp))
        return fd;
    if (record->stamp.size >= WORKER_MAX_FILE_BYTES) {
        record->stamp.kind = STAMP_UNKNOWABLE;
        return fd;
    }
    has_copy = has_copy || make_copy(fd, path);
    close(fd);
    record->event = TRACE_COPIED;
    return has_copy ? openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC) : -1;
}
