/* How far a prebuild has come, on standard error: a bar on a terminal, and plain lines in a log. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct progress {
    bool on_terminal;
    size_t total;
    size_t done;
    int64_t began_ms;
    int64_t advanced_ms;
};

/* `cached` is how many more there are that need no work. */
void progress_begin(struct progress *progress, size_t total, size_t cached);

/* One more is done. `what` may be anyone's text. On a terminal it is shown only if it failed. */
void progress_advance(struct progress *progress, const char *what, bool passed);

/* Time has passed. */
void progress_tick(const struct progress *progress);

void progress_end(const struct progress *progress);
