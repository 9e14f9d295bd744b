#include "client/vigil.h"

#include "client/base/clock.h"

#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

bool vigil_open(struct vigil *vigil, int epoll_fd)
{
    *vigil = (struct vigil){.timer_fd = -1};
    if (epoll_fd < 0)
        return true;
    vigil->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    struct epoll_event readable = {.events = EPOLLIN};
    return vigil->timer_fd >= 0 &&
           epoll_ctl(epoll_fd, EPOLL_CTL_ADD, vigil->timer_fd, &readable) == 0;
}

void vigil_close(struct vigil *vigil)
{
    if (vigil->timer_fd >= 0)
        close(vigil->timer_fd);
    vigil->timer_fd = -1;
}

/* Setting the timer also takes back its last ring. */
static void set_timer(const struct vigil *vigil)
{
    struct itimerspec next = {.it_value.tv_sec = vigil->is_kept ? VIGIL_LOOK_MS / 1000 : 0};
    if (vigil->timer_fd >= 0)
        timerfd_settime(vigil->timer_fd, 0, &next, NULL);
}

void vigil_keep(struct vigil *vigil, bool keep)
{
    if (keep == vigil->is_kept)
        return;
    vigil->is_kept = keep;
    vigil_note_life(vigil);
    set_timer(vigil);
}

void vigil_note_life(struct vigil *vigil)
{
    vigil->looked_ms = vigil->silent_ms = 0;
}

bool vigil_note_silence(struct vigil *vigil)
{
    if (!vigil->is_kept)
        return true;
    /* A longer gap is the client's own: it may have been frozen together with the daemon. */
    int64_t now_ms = clock_monotonic_ms();
    if (vigil->looked_ms != 0)
        vigil->silent_ms += MIN(now_ms - vigil->looked_ms, (int64_t)2 * VIGIL_LOOK_MS);
    vigil->looked_ms = now_ms;
    set_timer(vigil);
    return vigil->silent_ms < VIGIL_PATIENCE_MS;
}
