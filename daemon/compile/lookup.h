/* Which entry may serve a subject: the second step of the key. Thread-safe; calls block. */
#ifndef KILN_DAEMON_LOOKUP_H
#define KILN_DAEMON_LOOKUP_H

#include "daemon/compile/subject.h"
#include "daemon/toolchain/toolchain.h"

/* All borrowed. */
struct lookup {
    const struct subject *subject;
    struct toolchain *toolchain; /* The client's; NULL if it has none. */
    bool may_compile;            /* If not, another toolchain's entry is better than none. */
    int64_t timeout_ms;
    bool only_fetches; /* If the remote lacks it too, nothing is compiled. */
};

enum fit lookup_judge(const struct lookup *lookup, const struct entry *entry);

/* The same, for a tier that has its own way to tell whether an entry's system headers hold. */
enum fit lookup_judge_by(const struct lookup *lookup, const struct entry *entry,
                         bool (*system_holds)(const struct entry *, void *), void *context);

/* A query to put to each tier in turn. The caller releases its `best`. */
struct query lookup_query(const struct lookup *lookup);

#endif
