/* The library that gives clang, and each program that clang starts, the view of daemon/worker/. */
#include "daemon/backend/cc/preload/preload.h"

#include "daemon/worker/trace.h"
#include "daemon/worker/view.h"

#include <dirent.h>
#include <fcntl.h>

DIR *preload_opendir(const char *path) __asm__("opendir") __attribute__((visibility("default")));

/* clang's driver lists folders to find the newest GCC and ROCm. */
DIR *preload_opendir(const char *path)
{
    view_trace_listing(path);
    int fd = openat(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 ? fdopendir(fd) : NULL;
}

/* glibc gives a constructor the arguments of main(). */
__attribute__((constructor)) static void join_view(int argc, char **argv, char **variables)
{
    static struct view_rules rules = {
        .is_program = true,
        .never_traced = "/@(sys/*|proc/kiln|proc/self/@(exe|fd|cgroup|mountinfo))"};
    static struct worker_request request = {.plain = true};
    rules.is_driver = argc < 2 || !text_equals(argv[1], "-cc1");
    request.options = (struct strings){argv, (size_t)argc};
    map_set(&request.roots, TRACE_CURRENT_ROOT, getenv(PRELOAD_CURRENT));
    for (; *variables; variables++) {
        const char *pair = text_after(*variables, PRELOAD_SEALED);
        AUTO_FREE char *name = pair ? must_copy_bytes(pair, strcspn(pair, "=")) : NULL;
        if (name)
            map_set(&request.sealed, name, pair + strlen(name) + 1);
    }
    const char *folder = getenv(PRELOAD_FOLDER);
    if (!folder || !view_join(folder, &rules, &request))
        _exit(VIEW_STATUS_NOT_TRACED);
}
