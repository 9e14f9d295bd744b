/* The way down one spec's ladder, until a rung serves. It belongs to one thread at a time. */
#ifndef KILN_DAEMON_DESCENT_H
#define KILN_DAEMON_DESCENT_H

#include "daemon/compile/compile.h"
#include "daemon/context.h"
#include "daemon/request/memo.h"
#include "daemon/request/verdict.h"
#include "templates/spec.h"

struct descent {
    struct context *context;
    const struct wire_frame *frame;
    bool has_spec;
    struct spec spec;
    size_t rung;
    struct subject *subject; /* Of that rung. */
    struct lookup lookup;
    struct kiln_error refusal; /* Why that lookup only fetches, if it does. */

    bool has_outcome; /* A compile has ended, and has yet to be looked at. */
    bool joined;
    struct outcome outcome;
    bool met_fault;

    struct verdict verdict;
    struct memo_basis basis;

    /* Set for a rehearsal, which sees each rung's end, and is neither recorded nor a use. */
    void (*on_rung)(struct descent *descent, const struct outcome *outcome,
                    enum kiln_class failure);
};

/* Both must outlast it, and a NUL must follow the frame's data. These never block. */
void descent_init(struct descent *descent, struct context *context, const struct wire_frame *frame);
void descent_clear(struct descent *descent);

/* Returns the reply, or NULL if `lookup` must be fetched or compiled first. Blocks. */
struct reply *descent_advance(struct descent *descent);

/* Copies what came of that compile. `joined` says that it was another request's. Never blocks. */
void descent_accept(struct descent *descent, const struct outcome *outcome, bool joined);

/* How long after its arrival the request stops waiting for that compile; -1 for never. */
int64_t descent_wait_ms(const struct descent *descent);
void descent_explain_pending(struct kiln_error *error);

#endif
