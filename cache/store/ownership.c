#include "cache/store/ownership.h"

#include "cache/store/schema.h"

#include <dirent.h>
#include <sys/stat.h>

enum { WRITABLE_BY_OTHERS = S_IWGRP | S_IWOTH, OPEN_TO_OTHERS = S_IXGRP | S_IXOTH };

static bool check_one(const char *path, mode_t forbidden, struct kiln_error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    if (status.st_uid != geteuid() && status.st_uid != 0)
        return error_set(error, KILN_FORBIDDEN,
                         "%s belongs to user %u, who could put any code in it; set KILN_DIR to a "
                         "folder of your own, and share kernels in a bundle",
                         path, status.st_uid);
    return !(status.st_mode & forbidden) ||
           error_set(error, KILN_FORBIDDEN,
                     "other users can write %s, and so could put any code in it; set KILN_DIR to a "
                     "new folder, even one inside it, or if you trust them, run 'chmod go-w' on it",
                     path);
}

bool ownership_check(const char *folder, struct kiln_error *error)
{
    struct stat status;
    if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
        return true;
    /* A file's mode does not matter in a folder that nobody else can enter. */
    mode_t forbidden = status.st_mode & OPEN_TO_OTHERS ? WRITABLE_BY_OTHERS : 0;
    bool is_own = check_one(folder, WRITABLE_BY_OTHERS, error);
    for (enum store_file file = 0; file < STORE_FILE_COUNT && is_own; file++) {
        AUTO_FREE char *path =
            must_format("%s/" STORE_FILE "%s", folder, store_file_suffixes[file]);
        is_own = check_one(path, forbidden, error);
    }
    AUTO_FREE char *parts = must_format("%s/" STORE_PARTS_FOLDER, folder);
    return is_own && check_one(parts, forbidden, error);
}

static bool is_empty(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    const struct dirent *item = readdir(listing);
    while (item && text_matches(item->d_name, "@(.|..|lost+found)"))
        item = readdir(listing);
    closedir(listing);
    return !item;
}

/* A sticky folder, such as /tmp, is meant for everyone. */
void ownership_claim(const char *folder)
{
    struct stat status;
    if (stat(folder, &status) == 0 && status.st_uid == geteuid() &&
        (status.st_mode & WRITABLE_BY_OTHERS) && !(status.st_mode & S_ISVTX) && is_empty(folder))
        chmod(folder, status.st_mode & ALLPERMS & ~(mode_t)WRITABLE_BY_OTHERS);
}
