/* The daemon's log, which is its standard error. libkiln never writes to it. Thread-safe. */
#pragma once

/* Logs the time and one line. Control characters are escaped, so arguments may be untrusted. */
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);
