/* The daemon's log, which is its standard error. Never called from libkiln. Thread-safe. */
#pragma once

/* One line, after the time. The arguments may be anyone's text. */
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);
