#include "cache/block/block_edit.h"

#include "client/protocol/block_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

enum { LOCK_TIMEOUT_MS = 5000, LOCK_RETRY_MS = 2 };

/* The lock is a file of its own, since the list is replaced, and NFS cannot lock a folder. */
static bool take_lock(struct block_edit *edit, struct kiln_error *error)
{
    AUTO_FREE char *path = must_format("%s.lock", edit->path);
    edit->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (edit->lock_fd < 0)
        return error_from_errno(error, "cannot write %s", edit->path);
    fchmod(edit->lock_fd, 0666); /* Every user who shares the list must be able to lock it. */
    int64_t deadline_ms = clock_monotonic_ms() + LOCK_TIMEOUT_MS;
    while (flock(edit->lock_fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || clock_monotonic_ms() > deadline_ms)
            return error_from_errno(error, "cannot lock %s", path);
        clock_sleep_ms(LOCK_RETRY_MS);
    }
    return true;
}

bool block_edit_begin(struct block_edit *edit, const char *path, struct kiln_error *error)
{
    char *real = realpath(path, NULL);
    *edit = (struct block_edit){.path = real ? real : must_copy(path), .lock_fd = -1};
    AUTO_FREE char *folder = must(path_parent(edit->path));
    if (file_make_folder(folder, error) && take_lock(edit, error))
        edit->records = block_file_read(edit->path, error);
    return edit->records != NULL;
}

void block_edit_end(struct block_edit *edit)
{
    if (edit->path && edit->lock_fd >= 0)
        close(edit->lock_fd);
    json_decref(edit->records);
    free(edit->path);
}

/* A list that is shared must stay readable by those who read it before. */
static bool copy_access(const char *path, int fd)
{
    struct stat old;
    if (stat(path, &old) != 0)
        return fchmod(fd, 0644) == 0;
    bool keeps_group = fchown(fd, (uid_t)-1, old.st_gid) == 0;
    return fchmod(fd, (old.st_mode & 0666) | (keeps_group ? 0 : 0044)) == 0;
}

static bool sync_folder_of(const char *path)
{
    AUTO_FREE char *folder = must(path_parent(path));
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = fd >= 0 && (fsync(fd) == 0 || errno == EINVAL);
    if (fd >= 0)
        close(fd);
    return synced;
}

bool block_edit_save(const struct block_edit *edit, struct kiln_error *error)
{
    json_auto_t *file = json_pack("{s:O}", "blocks", edit->records);
    AUTO_FREE char *text = must(json_dumps(file, JSON_INDENT(2)));
    AUTO_FREE char *partial = must_format("%s.partial", edit->path);
    unlink(partial);
    int fd = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool saved =
        (fd >= 0 && file_write_all(fd, text, strlen(text)) && copy_access(edit->path, fd) &&
         fsync(fd) == 0 && rename(partial, edit->path) == 0 && sync_folder_of(edit->path)) ||
        error_from_errno(error, "cannot write %s", edit->path);
    if (fd >= 0)
        close(fd);
    if (!saved)
        unlink(partial);
    return saved;
}
