/* SHA-256 digests of bytes and of JSON values. Thread-safe. */
#pragma once

#include "client/base/base.h"
#include "client/base/codec.h"

enum { DIGEST_BYTES = 32, DIGEST_HEX_LENGTH = 2 * DIGEST_BYTES };

struct digest {
    uint8_t bytes[DIGEST_BYTES];
};

struct digest_hex {
    char text[DIGEST_HEX_LENGTH + 1];
};

struct digest digest_of_bytes(const void *data, size_t size);

/* Equal values give equal digests, whatever the order of their objects' members. */
struct digest digest_of_json(const json_t *value);

bool digest_equals(const struct digest *a, const struct digest *b);
struct digest_hex digest_to_hex(const struct digest *digest);
json_t *digest_to_json(const struct digest *digest);
/* The text may be NULL, which fails. */
bool digest_from_hex(const char *text, struct digest *digest);

extern const struct codec digest_codec; /* Writes a digest in hex. */

/* A hasher takes its input in pieces. digest_finish() frees it. */
struct hasher;
struct hasher *digest_begin(void);
void digest_add(struct hasher *hasher, const void *data, size_t size);
struct digest digest_finish(struct hasher *hasher);
