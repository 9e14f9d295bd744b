/* A daemon keeps its folder locked, so a folder that can be locked has no daemon. */
#include "daemon/scratch.h"

#include "client/base/file.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"
#include "client/paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define PREFIX "scratch-"

enum {
    ATTEMPTS = 8,
    AMPLE_BYTES = 1 << 30 /* A container has 64 MB there, unless it asks for more. */
};

static int lock_folder(const char *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && file_is_folder(folder))
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

/* A compile makes and removes a dozen files and folders, which on a disk is a fifth of its time. */
static char *choose_parent(struct kiln_error *error)
{
    char *in_memory = paths_memory_folder();
    struct statvfs room;
    if (in_memory && statvfs(in_memory, &room) == 0 && room.f_bavail * room.f_frsize >= AMPLE_BYTES)
        return in_memory;
    free(in_memory);
    return paths_runtime_folder(error);
}

bool scratch_open(struct scratch *scratch, struct kiln_error *error)
{
    AUTO_FREE char *runtime = choose_parent(error);
    if (!runtime)
        return false;
    /* Another daemon's sweep may take a folder between its making and its locking. */
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        scratch->folder = must_format("%s/" PREFIX "XXXXXX", runtime);
        scratch->lock_fd = mkdtemp(scratch->folder) ? lock_folder(scratch->folder) : -1;
        if (scratch->lock_fd >= 0)
            return true;
        free(scratch->folder);
    }
    return error_from_errno(error, "cannot make a folder in %s", runtime);
}

void scratch_close(struct scratch *scratch)
{
    file_remove_tree(scratch->folder);
    close(scratch->lock_fd);
    free(scratch->folder);
}

void scratch_sweep(const struct scratch *scratch)
{
    AUTO_FREE char *runtime = must(path_parent(scratch->folder));
    DIR *listing = opendir(runtime);
    if (!listing)
        return;
    for (const struct dirent *item = readdir(listing); item; item = readdir(listing)) {
        AUTO_FREE char *folder = must_format("%s/%s", runtime, item->d_name);
        int fd = text_starts_with(item->d_name, PREFIX) ? lock_folder(folder) : -1;
        if (fd >= 0) {
            file_remove_tree(folder);
            close(fd);
        }
    }
    closedir(listing);
}
