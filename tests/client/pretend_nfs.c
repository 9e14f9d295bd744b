/* Preloaded, it makes whatever exists below $PRETEND_NFS look as if it were on NFS. */
#include <dlfcn.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int statfs(const char *path, struct statfs *status)
{
    int (*real)(const char *, struct statfs *) = dlsym(RTLD_NEXT, "statfs");
    const char *mount = getenv("PRETEND_NFS");
    int result = real(path, status);
    if (result == 0 && mount && strncmp(path, mount, strlen(mount)) == 0)
        status->f_type = NFS_SUPER_MAGIC;
    return result;
}
