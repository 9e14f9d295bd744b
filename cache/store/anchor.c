#include "cache/store/anchor.h"

#include "client/base/base.h"
#include "client/base/stamp.h"

static const char *const suffixes[STORE_FILE_COUNT] = {
    [STORE_DATABASE] = "",
    [STORE_LOG] = "-wal",
    [STORE_LOG_INDEX] = "-shm",
};

struct anchor anchor_take(const char *path)
{
    struct anchor anchor;
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++) {
        AUTO_FREE char *name = must_format("%s%s", path, suffixes[file]);
        anchor.inodes[file] = stamp_of_path(name).inode;
    }
    return anchor;
}

bool anchor_holds(const struct anchor *anchor, const char *path)
{
    struct anchor now = anchor_take(path);
    return memcmp(&now, anchor, sizeof now) == 0;
}

bool anchor_is_writable(const char *path, struct kiln_error *error)
{
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++) {
        AUTO_FREE char *name = must_format("%s%s", path, suffixes[file]);
        if (access(name, W_OK) != 0 && errno != ENOENT)
            return error_from_errno(error, "cannot write %s", name);
    }
    return true;
}

void anchor_release(const struct anchor *anchor, const char *path)
{
    struct anchor now = anchor_take(path);
    if (now.inodes[STORE_DATABASE] == anchor->inodes[STORE_DATABASE])
        return;
    for (enum store_file file = STORE_LOG; file < STORE_FILE_COUNT; file++) {
        AUTO_FREE char *name = must_format("%s%s", path, suffixes[file]);
        if (now.inodes[file] != 0 && now.inodes[file] == anchor->inodes[file])
            unlink(name);
    }
}

void anchor_set_aside(const char *path)
{
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++) {
        AUTO_FREE char *from = must_format("%s%s", path, suffixes[file]);
        AUTO_FREE char *to = must_format("%s.damaged%s", path, suffixes[file]);
        unlink(to);
        rename(from, to);
    }
}
