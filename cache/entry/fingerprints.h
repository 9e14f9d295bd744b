/* Three digests identify a kernel, so that a block still finds it when its key has changed. Block
 * lists and bundles store them, so no release may change how they are made. Thread-safe. */
#pragma once

#include "cache/entry/entry.h"

enum fingerprint {
    FINGERPRINT_KEY,
    /* This covers what the user asked for, on one processor. It leaves out what changes a key by
     * itself: the toolchain, the headers on disk, the target's features and Kiln's own release.
     * For a step of another tool's build it covers less still: see build_step.h. */
    FINGERPRINT_KERNEL,
    FINGERPRINT_CODE, /* This covers the object's instructions, constants and metadata. */
    FINGERPRINT_COUNT,
};

/* A fingerprint that is not known is all zeros, and matches nothing. */
struct fingerprints {
    struct digest of[FINGERPRINT_COUNT];
};

bool fingerprint_is_known(const struct digest *fingerprint);

/* `inputs` and `labels` are an entry's, or those that it would get. */
struct fingerprints fingerprints_of_request(const json_t *inputs, const struct entry_labels *labels,
                                            const struct target *target);
struct fingerprints fingerprints_of_entry(const struct entry *entry);

/* Whether two requests for a source say the same, though two releases of Kiln may have read them.
 */
bool inputs_agree_but_for_release(const json_t *a, const json_t *b);
