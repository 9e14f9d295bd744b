/* The digests that a block holds, made without a daemon. Thread-safe. */
#pragma once

#include "client/base/base.h"

/* Each of these gives 64 hex digits. They fail only if OpenSSL cannot be loaded, or memory runs
 * out. */
bool sha256_of_bytes(const void *data, size_t size, struct short_text *hex,
                     struct kiln_error *error);

/* This is FINGERPRINT_CODE of cache/entry/fingerprints.h, which no release may change. */
bool sha256_of_code(const char *object, size_t size, struct short_text *hex,
                    struct kiln_error *error);
