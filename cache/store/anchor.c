#include "cache/store/anchor.h"

#include "client/base/base.h"
#include "client/base/stamp.h"

struct anchor anchor_take(const char *path)
{
    struct anchor anchor;
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++) {
        AUTO_FREE char *name = must_format("%s%s", path, store_file_suffixes[file]);
        anchor.inodes[file] = stamp_of_path(name).inode;
    }
    return anchor;
}

bool anchor_holds(const struct anchor *anchor, const char *path)
{
    struct anchor now = anchor_take(path);
    return memcmp(&now, anchor, sizeof now) == 0;
}

void anchor_release(const struct anchor *anchor, const char *path)
{
    struct anchor now = anchor_take(path);
    if (now.inodes[STORE_DATABASE] == anchor->inodes[STORE_DATABASE])
        return;
    for (enum store_file file = STORE_LOG; file < STORE_FILE_COUNT; file++) {
        AUTO_FREE char *name = must_format("%s%s", path, store_file_suffixes[file]);
        if (now.inodes[file] != 0 && now.inodes[file] == anchor->inodes[file])
            unlink(name);
    }
}
