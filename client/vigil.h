/*
 * A channel's watch over a daemon that owes it replies. A daemon that is merely slow sends a pulse
 * every second, so a long silence means one that is stopped, frozen or stuck.
 */
#ifndef KILN_CLIENT_VIGIL_H
#define KILN_CLIENT_VIGIL_H

#include <stdbool.h>
#include <stdint.h>

enum {
    VIGIL_PATIENCE_MS = 30000,
    VIGIL_LOOK_MS = 1000 /* The longest that a channel may sleep between two looks. */
};

struct vigil {
    int timer_fd; /* -1 for a channel that blocks, and so wakes by itself. */
    bool is_kept;
    int64_t looked_ms; /* 0 if it has not looked since it last heard something. */
    int64_t silent_ms;
};

/* `epoll_fd`, unless it is -1, becomes readable for each look. False, with errno, if it cannot. */
bool vigil_open(struct vigil *vigil, int epoll_fd);
void vigil_close(struct vigil *vigil);

/* Says whether replies are owed. */
void vigil_keep(struct vigil *vigil, bool keep);

void vigil_note_life(struct vigil *vigil);

/* After a look that found nothing. False once the silence has outlasted all patience. */
bool vigil_note_silence(struct vigil *vigil);

#endif
