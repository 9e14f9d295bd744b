/* NVRTC reads headers with fopen(), and the C library's does not call the open() of interpose.c. */
#include "daemon/worker/view.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

__attribute__((visibility("default"))) FILE *interposed_fopen(const char *path,
                                                              const char *mode) __asm__("fopen");

FILE *interposed_fopen(const char *path, const char *mode)
{
    int flags = O_CLOEXEC | (strchr(mode, 'x') ? O_EXCL : 0);
    if (mode[0] != 'r')
        flags |= O_CREAT | (mode[0] == 'a' ? O_APPEND : O_TRUNC);
    if (strchr(mode, '+'))
        flags |= O_RDWR;
    else if (mode[0] != 'r')
        flags |= O_WRONLY;
    int fd = view_open(path, flags, 0666);
    FILE *file = fd >= 0 ? fdopen(fd, mode) : NULL;
    if (fd >= 0 && !file)
        close(fd);
    return file;
}
