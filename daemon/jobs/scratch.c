/* A daemon keeps its folders locked, so a folder that can be locked has no daemon. */
#include "daemon/jobs/scratch.h"

#include "client/base/paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>

#define PREFIX "scratch-"

enum {
    ATTEMPTS = 8,
    /* Memory is used if it has this much room. A container's /dev/shm often has only 64 MB. */
    AMPLE_BYTES = 1 << 30,
    SCARCE_BYTES = 128 << 20,
    SCARCE_FILES = 1000
};

static char *parent_of(enum scratch_site site, struct kiln_error *error)
{
    return site == SCRATCH_IN_MEMORY ? paths_memory_folder() : paths_runtime_folder(error);
}

static uint64_t room_in(const char *folder)
{
    struct statvfs room;
    if (!folder || statvfs(folder, &room) != 0 || (room.f_files && room.f_favail < SCARCE_FILES))
        return 0;
    return room.f_bavail * room.f_frsize;
}

/* Memory is preferred, because a compile makes and removes a dozen files and folders, which on a
 * disk takes a fifth of its time. */
static enum scratch_site best_site(void)
{
    AUTO_FREE char *memory = parent_of(SCRATCH_IN_MEMORY, NULL);
    AUTO_FREE char *disk = parent_of(SCRATCH_ON_DISK, NULL);
    uint64_t in_memory = room_in(memory);
    return in_memory >= AMPLE_BYTES || in_memory > room_in(disk) ? SCRATCH_IN_MEMORY
                                                                 : SCRATCH_ON_DISK;
}

static int lock_folder(const char *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && file_is_folder(folder))
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

static bool exists(const struct scratch_folder *folder)
{
    struct stat status;
    return folder->path && fstat(folder->lock_fd, &status) == 0 && status.st_nlink > 0;
}

static void release(struct scratch_folder *folder)
{
    if (folder->path)
        close(folder->lock_fd);
    free(folder->path);
}

static bool make_folder(struct scratch_folder *folder, enum scratch_site site,
                        struct kiln_error *error)
{
    AUTO_FREE char *parent = parent_of(site, error);
    if (!parent)
        return false;
    /* Another daemon's sweep may remove a new folder before it is locked, so try a few times. */
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        char *path = must_format("%s/" PREFIX "XXXXXX", parent);
        int lock_fd = mkdtemp(path) ? lock_folder(path) : -1;
        if (lock_fd >= 0) {
            release(folder);
            *folder = (struct scratch_folder){path, lock_fd};
            return true;
        }
        free(path);
    }
    return error_from_errno(error, "cannot make a folder in %s", parent);
}

static bool move_to_best_site(struct scratch *scratch, struct kiln_error *error)
{
    enum scratch_site site = best_site();
    if (!exists(&scratch->folders[site]) && !make_folder(&scratch->folders[site], site, error))
        return false;
    scratch->current = site;
    return true;
}

bool scratch_open(struct scratch *scratch, struct kiln_error *error)
{
    *scratch = (struct scratch){0};
    return move_to_best_site(scratch, error);
}

/* If no better folder can be made, the old one is returned. The worker then fails, and says why. */
const char *scratch_choose(struct scratch *scratch)
{
    const struct scratch_folder *folder = &scratch->folders[scratch->current];
    if (!exists(folder) || room_in(folder->path) < SCARCE_BYTES)
        move_to_best_site(scratch, NULL);
    return scratch->folders[scratch->current].path;
}

void scratch_close(struct scratch *scratch)
{
    for (enum scratch_site site = 0; site < SCRATCH_SITE_COUNT; site++) {
        if (scratch->folders[site].path)
            file_remove_tree(scratch->folders[site].path);
        release(&scratch->folders[site]);
    }
    scratch_sweep();
}

static void sweep_site(enum scratch_site site)
{
    AUTO_FREE char *parent = parent_of(site, NULL);
    DIR *listing = parent ? opendir(parent) : NULL;
    if (!listing)
        return;
    for (const struct dirent *item = readdir(listing); item; item = readdir(listing)) {
        AUTO_FREE char *folder = must_format("%s/%s", parent, item->d_name);
        int fd = text_starts_with(item->d_name, PREFIX) ? lock_folder(folder) : -1;
        if (fd >= 0) {
            file_remove_tree(folder);
            close(fd);
        }
    }
    closedir(listing);
}

void scratch_sweep(void)
{
    sweep_site(SCRATCH_IN_MEMORY);
    sweep_site(SCRATCH_ON_DISK);
}
