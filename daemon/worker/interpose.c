/*
 * The C library's entry points by which compilers reach files and the date, each leading to the
 * view. They get their names from labels, since the library's headers declare and redirect the
 * plain ones.
 */
#include "daemon/worker/view.h"

#include <fcntl.h>
#include <stdarg.h>
#include <time.h>

#define NAMED(name) __asm__(name) __attribute__((visibility("default")))
#define ALSO_NAMED(name, original) NAMED(name) __attribute__((alias(original)))

int interposed_open(const char *path, int flags, ...) NAMED("open");
int interposed_open64(const char *path, int flags, ...) ALSO_NAMED("open64", "open");
int interposed_checked_open(const char *path, int flags) NAMED("__open_2");
int interposed_stat(const char *path, struct stat *status) NAMED("stat");
int interposed_stat64(const char *path, struct stat *status) ALSO_NAMED("stat64", "stat");
int interposed_access(const char *path, int mode) NAMED("access");
struct tm *interposed_localtime(const time_t *time) NAMED("localtime");

/* What stat() was called before glibc 2.33, and still is in libraries built for old systems. */
int interposed_xstat(int version, const char *path, struct stat *status) NAMED("__xstat");
int interposed_xstat64(int version, const char *path, struct stat *status)
    ALSO_NAMED("__xstat64", "__xstat");

int interposed_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    unsigned mode = creates ? va_arg(arguments, unsigned) : 0;
    va_end(arguments);
    return view_open(path, flags, mode);
}

int interposed_checked_open(const char *path, int flags)
{
    return view_open(path, flags, 0);
}

int interposed_stat(const char *path, struct stat *status)
{
    return view_stat(path, status);
}

int interposed_xstat(int version, const char *path, struct stat *status)
{
    (void)version;
    return view_stat(path, status);
}

int interposed_access(const char *path, int mode)
{
    return view_access(path, mode);
}

struct tm *interposed_localtime(const time_t *time)
{
    static _Thread_local struct tm parts;
    view_note_clock();
    return localtime_r(time, &parts);
}
