#include "client/base/paths.h"

#include "client/base/base.h"

#include <dlfcn.h>
#include <link.h>
#include <mntent.h>
#include <sys/un.h>
#include <sys/vfs.h>

/* ---- Network file systems, on which SQLite's locks and shared memory do not work ---- */

enum { FUSE_MAGIC = 0x65735546 };

/* The kernel's own network file systems, by the type that statfs() reports. */
static const struct {
    uint32_t magic;
    const char *name;
} in_kernel[] = {
    {0x00006969, "NFS"},    {0xff534d42, "SMB"},    {0xfe534d42, "SMB"},    {0x0bd00bd0, "Lustre"},
    {0x47504653, "GPFS"},   {0x19830326, "BeeGFS"}, {0x00c36400, "CephFS"}, {0xaad7aaea, "PanFS"},
    {0x18031977, "WekaFS"}, {0x5346414f, "AFS"},    {0x6b414653, "AFS"},    {0x01161970, "GFS2"},
    {0x7461636f, "OCFS2"},
};

/* FUSE also serves local disks, as in a rootless container, so network ones are told by name. */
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

/* The table lists a mount after those that it hides, so the last one above the path counts. */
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

/* Returns the file system type of the path, or of its nearest ancestor that exists. */
static uint32_t magic_of_nearest(const char *path)
{
    AUTO_FREE char *nearest = strdup(path);
    struct statfs status = {0};
    while (nearest && statfs(*nearest ? nearest : "/", &status) != 0 && strchr(nearest, '/'))
        *strrchr(nearest, '/') = '\0';
    return (uint32_t)status.f_type;
}

/* Names the network file system that holds a path or would hold it. Returns NULL if it is local. */
static const char *netfs_name(const char *resolved_path)
{
    uint32_t magic = magic_of_nearest(resolved_path);
    for (size_t i = 0; i < COUNT_OF(in_kernel); i++) {
        if (in_kernel[i].magic == magic)
            return in_kernel[i].name;
    }
    return magic == FUSE_MAGIC ? fuse_name(resolved_path) : NULL;
}

/* ---- Folders and the socket ---- */

/* Finds or makes PARENT/kiln-UID. Returns NULL unless that folder is this user's alone. */
static char *private_folder(const char *parent)
{
    char *folder = text_format("%s/kiln-%u", parent, geteuid());
    struct stat status;
    if (folder && (mkdir(folder, 0700) == 0 || errno == EEXIST) && lstat(folder, &status) == 0 &&
        S_ISDIR(status.st_mode) && status.st_uid == geteuid() && (status.st_mode & 0777) == 0700)
        return folder;
    free(folder);
    return NULL;
}

char *paths_memory_folder(void)
{
    return private_folder("/dev/shm");
}

char *paths_runtime_folder(struct kiln_error *error)
{
    /* Fixed places come first: a login shell and a cron job must find the same daemon. */
    const char *const parents[] = {"/tmp", "/dev/shm", getenv("XDG_RUNTIME_DIR")};
    for (size_t i = 0; i < COUNT_OF(parents) && parents[i]; i++) {
        char *folder = private_folder(parents[i]);
        if (folder)
            return folder;
    }
    error_set(error, KILN_IO_ERROR,
              "cannot have a private folder kiln-%u in /tmp, /dev/shm or $XDG_RUNTIME_DIR; remove "
              "one that is not yours alone, or set XDG_RUNTIME_DIR",
              geteuid());
    return NULL;
}

/* Works like realpath(), but the last parts of the path need not exist yet. */
static char *resolve_links(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved || text_equals(path, "/"))
        return resolved;
    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *resolved_parent = parent ? resolve_links(parent) : NULL;
    if (!resolved_parent)
        return NULL;
    const char *rest = path + strlen(parent);
    rest += strspn(rest, "/");
    AUTO_FREE char *name = strndup(rest, strcspn(rest, "/"));
    if (text_equals(name, ".."))
        return path_parent(resolved_parent);
    return name ? path_resolve(resolved_parent, name) : NULL;
}

static char *default_cache_folder(struct kiln_error *error)
{
    const char *cache_home = getenv("XDG_CACHE_HOME");
    if (cache_home && cache_home[0] == '/')
        return text_format("%s/kiln", cache_home);
    const char *home = getenv("HOME");
    if (home && home[0] == '/')
        return text_format("%s/.cache/kiln", home);
    AUTO_FREE char *runtime = paths_runtime_folder(error);
    return runtime ? text_format("%s/cache", runtime) : NULL;
}

/* Returns the local folder that replaces a cache folder on a network file system. */
static char *local_stand_in(const char *folder, const char *file_system, struct kiln_error *error)
{
    AUTO_FREE char *runtime = paths_runtime_folder(error);
    AUTO_FREE char *local = runtime ? resolve_links(runtime) : NULL;
    if (local && !netfs_name(local))
        return text_format("%s/cache-%016" PRIx64, local, text_hash(folder));
    error_set(error, KILN_IO_ERROR,
              "%s is on %s, where a store is not safe; set KILN_DIR to a local disk or to a folder "
              "in /dev/shm",
              folder, file_system);
    return NULL;
}

char *paths_cache_folder(const char *chosen, const char **network_file_system,
                         struct kiln_error *error)
{
    error_set(error, KILN_IO_ERROR, "cannot resolve the cache folder; give KILN_DIR a full path");
    AUTO_FREE char *named = chosen ? path_resolve(NULL, chosen) : default_cache_folder(error);
    AUTO_FREE char *folder = named ? resolve_links(named) : NULL;
    if (!folder)
        return NULL;
    const char *file_system = netfs_name(folder);
    if (network_file_system)
        *network_file_system = file_system;
    return file_system ? local_stand_in(folder, file_system, error) : strdup(folder);
}

static char *default_socket(const char *cache_folder, struct kiln_error *error)
{
    AUTO_FREE char *runtime = paths_runtime_folder(error);
    return runtime ? text_format("%s/%016" PRIx64 ".sock", runtime, text_hash(cache_folder)) : NULL;
}

char *paths_socket(const char *chosen, const char *cache_folder, struct kiln_error *error)
{
    error_set(error, KILN_IO_ERROR, "cannot resolve the socket; give KILN_SOCKET a full path");
    char *path = chosen ? path_resolve(NULL, chosen) : default_socket(cache_folder, error);
    size_t longest = sizeof((struct sockaddr_un *)NULL)->sun_path - 1;
    if (path && strlen(path) > longest) {
        error_set(error, KILN_BAD_SPEC, "a socket's path holds %zu bytes at most; shorten %s",
                  longest, path);
        free(path);
        return NULL;
    }
    return path;
}

/* ---- The installation ---- */

static char *prefix; /* The folder that holds bin/ and lib/, such as /usr/local. */

/* Returns the folder of the library or program that holds this code. */
static char *own_folder(void)
{
    Dl_info info;
    struct link_map *map = NULL;
    if (!dladdr1(&prefix, &info, (void **)&map, RTLD_DL_LINKMAP))
        return NULL;
    AUTO_FREE char *file = realpath(map->l_name[0] ? map->l_name : "/proc/self/exe", NULL);
    return file ? path_parent(file) : NULL;
}

/* This runs at load time: the library's name may be relative, and its file may be replaced. */
__attribute__((constructor)) static void find_prefix(void)
{
    AUTO_FREE char *folder = own_folder();
    prefix = folder ? path_parent(folder) : NULL;
    /* Debian keeps libraries one folder further down, in lib/TRIPLET. */
    if (prefix && text_equals(path_name(prefix), "lib") && strstr(path_name(folder), "-linux-"))
        *strrchr(prefix, '/') = '\0';
}

char *paths_installed(const char *relative)
{
    return text_format("%s/%s", prefix ? prefix : "/usr", relative);
}
