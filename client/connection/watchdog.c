#include "client/connection/watchdog.h"

#include "client/base/clock.h"

#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

bool watchdog_open(struct watchdog *watchdog, int epoll_fd)
{
    *watchdog = (struct watchdog){.timer_fd = -1};
    if (epoll_fd < 0)
        return true;
    watchdog->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    struct epoll_event readable = {.events = EPOLLIN};
    return watchdog->timer_fd >= 0 &&
           epoll_ctl(epoll_fd, EPOLL_CTL_ADD, watchdog->timer_fd, &readable) == 0;
}

void watchdog_close(struct watchdog *watchdog)
{
    if (watchdog->timer_fd >= 0)
        close(watchdog->timer_fd);
    watchdog->timer_fd = -1;
}

/* Setting the timer also takes back its last ring. */
static void set_timer(const struct watchdog *watchdog)
{
    struct itimerspec next = {.it_value.tv_sec = watchdog->is_kept ? WATCHDOG_LOOK_MS / 1000 : 0};
    if (watchdog->timer_fd >= 0)
        timerfd_settime(watchdog->timer_fd, 0, &next, NULL);
}

void watchdog_keep(struct watchdog *watchdog, bool keep)
{
    if (keep == watchdog->is_kept)
        return;
    watchdog->is_kept = keep;
    watchdog_note_life(watchdog);
    set_timer(watchdog);
}

void watchdog_note_life(struct watchdog *watchdog)
{
    watchdog->looked_ms = watchdog->silent_ms = 0;
}

bool watchdog_note_silence(struct watchdog *watchdog, int64_t limit_seconds)
{
    if (!watchdog->is_kept)
        return true;
    /* A longer gap is the client's own: it may have been frozen together with the daemon. */
    int64_t now_ms = clock_monotonic_ms();
    if (watchdog->looked_ms != 0)
        watchdog->silent_ms += MIN(now_ms - watchdog->looked_ms, (int64_t)2 * WATCHDOG_LOOK_MS);
    watchdog->looked_ms = now_ms;
    set_timer(watchdog);
    return watchdog->silent_ms < limit_seconds * 1000;
}
