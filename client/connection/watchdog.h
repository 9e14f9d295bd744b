/*
 * A channel's watch over a daemon that owes it replies. A daemon that is merely slow sends a pulse
 * every second, so a long silence means one that is stopped, frozen or stuck.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    WATCHDOG_LOOK_MS = 1000 /* The longest that a channel may sleep between two looks. */
};

struct watchdog {
    int timer_fd; /* -1 for a channel that blocks, and so wakes by itself. */
    bool is_kept;
    int64_t looked_ms; /* 0 if it has not looked since it last heard something. */
    int64_t silent_ms;
};

/* `epoll_fd`, unless it is -1, becomes readable for each look. False, with errno, if it cannot. */
bool watchdog_open(struct watchdog *watchdog, int epoll_fd);
void watchdog_close(struct watchdog *watchdog);

/* Says whether replies are owed. */
void watchdog_keep(struct watchdog *watchdog, bool keep);

void watchdog_note_life(struct watchdog *watchdog);

/* After a look that found nothing. False once the silence has outlasted all patience. */
bool watchdog_note_silence(struct watchdog *watchdog, int64_t limit_seconds);
