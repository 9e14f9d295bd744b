/* libuv closes descriptors by a raw system call, which ThreadSanitizer does not see. The next use
 * of the same number by another thread would then look like a race. This file is linked into that
 * build of the daemon, and sends such a call through close(), so that no report is suppressed. */
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 6 };

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
__attribute__((visibility("default"))) long syscall(long number, ...)
{
    long words[MAX_ARGUMENTS];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_close)
        return close((int)words[0]);
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
