/* Packs bytes for the store, a bundle or the remote, as a zstd frame behind its digest. */
#pragma once

#include "cache/keys/digest.h"

/* A function that returns a blob leaves `data` to the caller to free. It is NULL on failure. */
struct blob {
    char *data;
    size_t size;
};

/* Declares a blob whose data, its first member, is freed when it leaves scope. */
#define AUTO_BLOB AUTO_FREE struct blob

struct blob blob_pack(const void *data, size_t size);

bool blob_is_intact(const void *packed, size_t size);

/* Fails on any damage. A NUL follows the bytes that it returns. */
struct blob blob_unpack(const void *packed, size_t size);

/* Equal JSON values are packed into equal bytes. */
struct blob blob_pack_json(const json_t *value);
json_t *blob_unpack_json(const void *packed, size_t size);

/* Unpacking adds the facts to a map, and fails unless they have the digest that was expected. */
struct blob blob_pack_facts(const struct string_map *facts);
bool blob_unpack_facts(const void *packed, size_t size, const struct digest *expected,
                       struct string_map *facts);
