/*
 * The three things by which a block knows a kernel again. Lists of blocks and bundles hold them, so
 * no release may change how they are derived. Thread-safe.
 */
#ifndef KILN_CACHE_MARKS_H
#define KILN_CACHE_MARKS_H

#include "cache/entry.h"

enum mark {
    MARK_KEY,
    /*
     * What the user asked for, on one processor. It leaves out all that changes a key behind their
     * back: the toolchain, the headers on disk, the target's features and Kiln's own release.
     */
    MARK_KERNEL,
    MARK_CODE, /* The instructions, constants and metadata, however they were asked for. */
    MARK_COUNT,
};

/* One that is not known is all zeros, and matches nothing. */
struct marks {
    struct digest of[MARK_COUNT];
};

/* As JSON spells it. */
const char *mark_name(enum mark mark);
bool mark_is_known(const struct digest *mark);

/* `inputs` and `labels` are an entry's, or those that it would get. */
struct marks marks_of_request(const json_t *inputs, const json_t *labels,
                              const struct target *target);
struct marks marks_of_entry(const struct entry *entry);

#endif
