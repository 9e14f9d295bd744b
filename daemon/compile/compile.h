/* The task that compiles one subject, and stores what comes of it. */
#ifndef KILN_DAEMON_COMPILE_H
#define KILN_DAEMON_COMPILE_H

#include "daemon/compile/lookup.h"
#include "daemon/jobs/task.h"
#include "daemon/server.h"

struct outcome {
    struct entry *entry;     /* An object, or a failure of the source's. */
    struct kiln_error error; /* If there is no entry, unless the task only fetches. */
    enum tier tier;
    bool shareable; /* Its facts are complete, so others can tell whether it serves them too. */
    bool used_pch;
};

static inline enum kiln_class outcome_failure(const struct outcome *outcome)
{
    return outcome->entry ? outcome->entry->failure : outcome->error.kind;
}

/* It takes a reference to the subject, and never blocks. */
struct task *compile_task_new(struct server *server, const struct lookup *lookup);

/* Once the task is done. Lent. */
const struct outcome *compile_outcome(const struct task *task);

#endif
