/*
 * The three things by which a block knows a kernel again. Lists of blocks and bundles hold them, so
 * no release may change how they are derived. Thread-safe.
 */
#pragma once

#include "cache/entry/entry.h"

enum fingerprint {
    FINGERPRINT_KEY,
    /*
     * What the user asked for, on one processor. It leaves out all that changes a key behind their
     * back: the toolchain, the headers on disk, the target's features and Kiln's own release.
     */
    FINGERPRINT_KERNEL,
    FINGERPRINT_CODE, /* The instructions, constants and metadata, however they were asked for. */
    FINGERPRINT_COUNT,
};

/* One that is not known is all zeros, and matches nothing. */
struct fingerprints {
    struct digest of[FINGERPRINT_COUNT];
};

/* As JSON spells it. */
const char *fingerprint_name(enum fingerprint fingerprint);
bool fingerprint_is_known(const struct digest *fingerprint);

/* `inputs` and `labels` are an entry's, or those that it would get. */
struct fingerprints fingerprints_of_request(const json_t *inputs, const struct entry_labels *labels,
                                            const struct target *target);
struct fingerprints fingerprints_of_entry(const struct entry *entry);
