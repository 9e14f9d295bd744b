/* The task that gets an entry for one unit which this machine lacks. It fetches the entry from the
 * remote, or has a back end compile the unit, and stores what comes of that. */
#pragma once

#include "daemon/compile/request_key.h"
#include "daemon/runtime/daemon.h"

/* What is wanted. */
struct miss {
    struct request_key *key;
    struct toolchain *toolchain; /* The client's, or NULL if it has none. */
    struct lookup lookup;        /* It points into those two. */
    bool only_fetches;           /* If the remote lacks the entry too, nothing is compiled. */

    /* These are the client's settings. */
    struct remote *remote;
    struct secret_id secret;
    bool may_use_pch;
};

struct outcome {
    struct entry *entry;     /* An object, or a failure that lies in the source. */
    struct kiln_error error; /* Why there is no entry. It has no class after a fruitless fetch. */
    enum origin origin;
    bool is_shareable; /* The entry's facts are complete, so others can tell if it serves them. */
    bool used_pch;
    struct short_text other_toolchain; /* As in `struct found`, for the remote. */
};

static inline enum kiln_class outcome_failure(const struct outcome *outcome)
{
    return outcome->entry ? entry_failure(outcome->entry) : outcome->error.kind;
}

/* Takes a reference to the miss's key. It never waits. */
struct task *compile_task_new(struct daemon *daemon, const struct miss *miss);

/* Lends the outcome of a task that is done. */
const struct outcome *compile_outcome(const struct task *task);
