#include "client/base/base.h"

#include <time.h>

void log_line(const char *format, ...)
{
    char line[2048];
    time_t now = time(NULL);
    struct tm parts;
    size_t length = strftime(line, sizeof line, "%FT%TZ ", gmtime_r(&now, &parts));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    for (char *c = strchr(line, '\n'); c; c = strchr(c, '\n'))
        *c = ' ';

    flockfile(stderr);
    text_print(stderr, line);
    fputc('\n', stderr);
    fflush(stderr);
    funlockfile(stderr);
}
