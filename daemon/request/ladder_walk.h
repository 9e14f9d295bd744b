/* A walk down one spec's ladder: each rung is tried until one serves, or a failure comes that must
 * not be hidden. This is where a fallback is chosen. The walk compiles nothing itself. It stops at
 * a miss, and goes on when it is given the outcome. It belongs to one thread at a time. */
#pragma once

#include "daemon/request/memo.h"
#include "daemon/request/result.h"

enum walk_state {
    WALK_NEW,         /* The spec has yet to be read. */
    WALK_AT_RUNG,     /* The rung has yet to be looked up. */
    WALK_AT_MISS,     /* The walk waits for ladder_walk_resume(). */
    WALK_HAS_OUTCOME, /* The outcome has yet to be added to the result. */
    WALK_DONE,
};

/* Set the first two members, which must outlast the walk, and leave the rest as zeros. A NUL must
 * follow the frame's data. */
struct ladder_walk {
    struct context *context;
    const struct wire_frame *frame;
    enum walk_state state;
    struct spec spec;
    struct result result;
    struct memo_basis basis;

    struct probe probe; /* It is done first, and only for an unlisted target. */

    /* What came of a compile that the client has run itself. It has fields if the spec brings one.
     */
    struct worker_result client_result;

    size_t rung;
    struct miss miss;       /* What that rung needs. */
    struct outcome outcome; /* At a miss, its error says why the rung may only be fetched. */
    bool has_joined;        /* The outcome is that of another request's compile. */
    struct short_text other_toolchain; /* Another toolchain has built this rung, or "". */
    int io_errors;                     /* The first is tried again. */

    /* `kiln why` sets this to see how each rung ends. Such a walk changes and counts nothing. */
    void (*on_rung)(struct ladder_walk *walk, enum kiln_class failure);
};

void ladder_walk_clear(struct ladder_walk *walk);

/* Returns the reply, or NULL if the walk's `miss` must be settled first. May wait for the disk. */
struct reply *ladder_walk_advance(struct ladder_walk *walk);

/* Copies the outcome of that miss. `has_joined` says that it came of another request's compile. */
void ladder_walk_resume(struct ladder_walk *walk, const struct outcome *outcome, bool has_joined);

/* How long after its arrival the request stops waiting for that miss, or -1 for never. */
int64_t ladder_walk_wait_ms(const struct ladder_walk *walk);
