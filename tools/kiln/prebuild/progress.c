#include "tools/kiln/prebuild/progress.h"

#include "client/base/base.h"
#include "client/base/clock.h"

#include <sys/ioctl.h>

#define CLEAR_LINE "\r\033[K"

enum { WIDEST_BAR = 40 };

static char *describe_time_left(const struct progress *progress)
{
    if (progress->done == 0 || progress->done == progress->total)
        return must_copy("");
    int64_t spent_ms = progress->advanced_ms - progress->began_ms;
    int64_t end_ms =
        progress->began_ms + spent_ms * (int64_t)progress->total / (int64_t)progress->done;
    int seconds = (int)MAX(1, (end_ms - clock_monotonic_ms() + 999) / 1000);
    if (seconds < 60)
        return must_format(", %d s left", seconds);
    return must_format(", %d min %02d s left", seconds / 60, seconds % 60);
}

/* A line that wrapped could not be drawn over. */
static int bar_width(int figures_width)
{
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    return window.ws_col ? MAX(0, MIN(WIDEST_BAR, window.ws_col - figures_width - 4)) : WIDEST_BAR;
}

void progress_tick(const struct progress *progress)
{
    if (!progress->on_terminal)
        return;
    AUTO_FREE char *left = describe_time_left(progress);
    char figures[80];
    int width = bar_width(
        snprintf(figures, sizeof figures, "%zu/%zu%s", progress->done, progress->total, left));
    char bar[WIDEST_BAR + 1] = "";
    for (int i = 0; i < width; i++)
        bar[i] = (size_t)i < (size_t)width * progress->done / progress->total ? '#' : '-';
    fprintf(stderr, CLEAR_LINE "[%s] %s", bar, figures);
}

void progress_begin(struct progress *progress, size_t total, size_t cached)
{
    *progress = (struct progress){
        .on_terminal = isatty(STDERR_FILENO) && !text_equals(getenv("TERM"), "dumb"),
        .total = total,
        .began_ms = clock_monotonic_ms(),
    };
    fprintf(stderr, "%zu to compile, %zu cached\n", total, cached);
    progress_tick(progress);
}

void progress_advance(struct progress *progress, const char *what, bool passed)
{
    progress->done++;
    progress->advanced_ms = clock_monotonic_ms();
    if (!progress->on_terminal || !passed) {
        AUTO_FREE char *left = describe_time_left(progress);
        AUTO_FREE char *line =
            must_format("[%zu/%zu%s] %s\n", progress->done, progress->total, left, what);
        progress_end(progress);
        text_print(stderr, line);
    }
    progress_tick(progress);
}

void progress_end(const struct progress *progress)
{
    if (progress->on_terminal)
        fputs(CLEAR_LINE, stderr);
}
