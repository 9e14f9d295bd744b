#include "client/base/netfs.h"

#include "client/base/memory.h"
#include "client/base/text.h"

#include "client/base/file.h"
#include <limits.h>
#include <mntent.h>
#include <string.h>
#include <sys/vfs.h>

enum { FUSE_MAGIC = 0x65735546 };

static const struct {
    uint32_t magic;
    const char *name;
} in_kernel[] = {
    {0x00006969, "NFS"},    {0xff534d42, "SMB"},    {0xfe534d42, "SMB"},    {0x0bd00bd0, "Lustre"},
    {0x47504653, "GPFS"},   {0x19830326, "BeeGFS"}, {0x00c36400, "CephFS"}, {0xaad7aaea, "PanFS"},
    {0x18031977, "WekaFS"}, {0x5346414f, "AFS"},    {0x6b414653, "AFS"},    {0x01161970, "GFS2"},
    {0x7461636f, "OCFS2"},
};

/* FUSE also serves local disks, such as a rootless container's, so these go by name. */
static const char *const in_user_space[] = {
    "ceph-fuse", "daos", "gcsfuse", "glusterfs", "juicefs", "rclone", "s3fs", "sshfs",
};

static const char *find_subtype(const char *mount_type)
{
    for (size_t i = 0; i < COUNT_OF(in_user_space); i++) {
        if (text_equals(text_after(mount_type, "fuse."), in_user_space[i]))
            return in_user_space[i];
    }
    return NULL;
}

/* A mount comes after those that it covers, so the last one above the path is the one. */
static const char *fuse_name(const char *path)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    const char *name = NULL;
    struct mntent mount;
    char line[2 * PATH_MAX];
    while (table && getmntent_r(table, &mount, line, sizeof line)) {
        if (path_below(path, mount.mnt_dir))
            name = find_subtype(mount.mnt_type);
    }
    if (table)
        endmntent(table);
    return name;
}

static uint32_t magic_of_nearest(const char *path)
{
    AUTO_FREE char *nearest = strdup(path);
    struct statfs status = {0};
    while (nearest && statfs(*nearest ? nearest : "/", &status) != 0 && strchr(nearest, '/'))
        *strrchr(nearest, '/') = '\0';
    return (uint32_t)status.f_type;
}

const char *netfs_name(const char *resolved_path)
{
    uint32_t magic = magic_of_nearest(resolved_path);
    for (size_t i = 0; i < COUNT_OF(in_kernel); i++) {
        if (in_kernel[i].magic == magic)
            return in_kernel[i].name;
    }
    return magic == FUSE_MAGIC ? fuse_name(resolved_path) : NULL;
}
