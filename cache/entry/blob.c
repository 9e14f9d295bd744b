#include "cache/entry/blob.h"

#include <zstd.h>

enum { COMPRESSION_LEVEL = 3, MAX_UNPACKED_BYTES = 512 << 20 };

struct blob blob_pack(const void *data, size_t size)
{
    size_t capacity = ZSTD_compressBound(size);
    char *packed = must(malloc(DIGEST_BYTES + capacity));
    size_t length = ZSTD_compress(packed + DIGEST_BYTES, capacity, data, size, COMPRESSION_LEVEL);
    /* The buffer is large enough, so compression fails only if memory runs out. */
    must(ZSTD_isError(length) ? NULL : packed);
    struct digest digest = digest_of_bytes(packed + DIGEST_BYTES, length);
    memcpy(packed, digest.bytes, DIGEST_BYTES);
    return (struct blob){packed, DIGEST_BYTES + length};
}

bool blob_is_intact(const void *packed, size_t size)
{
    if (size <= DIGEST_BYTES)
        return false;
    struct digest digest =
        digest_of_bytes((const char *)packed + DIGEST_BYTES, size - DIGEST_BYTES);
    return memcmp(digest.bytes, packed, DIGEST_BYTES) == 0;
}

struct blob blob_unpack(const void *packed, size_t size)
{
    if (!blob_is_intact(packed, size))
        return (struct blob){0};
    const char *frame = (const char *)packed + DIGEST_BYTES;
    size_t frame_size = size - DIGEST_BYTES;
    unsigned long long length = ZSTD_getFrameContentSize(frame, frame_size);
    if (length > MAX_UNPACKED_BYTES)
        return (struct blob){0};

    char *data = must(malloc(length + 1));
    if (ZSTD_decompress(data, length, frame, frame_size) != length) {
        free(data);
        return (struct blob){0};
    }
    data[length] = '\0';
    return (struct blob){data, length};
}

struct blob blob_pack_json(const json_t *value)
{
    AUTO_FREE char *text = must(json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS));
    return blob_pack(text, strlen(text));
}

json_t *blob_unpack_json(const void *packed, size_t size)
{
    AUTO_FREE char *text = blob_unpack(packed, size).data;
    return text ? json_loads(text, 0, NULL) : NULL;
}

struct blob blob_pack_facts(const struct string_map *facts)
{
    json_auto_t *json = codec_write(&map_codec, facts);
    return blob_pack_json(json);
}

bool blob_unpack_facts(const void *packed, size_t size, const struct digest *expected,
                       struct string_map *facts)
{
    json_auto_t *json = blob_unpack_json(packed, size);
    struct digest found = json ? digest_of_json(json) : (struct digest){0};
    return json && digest_equals(&found, expected) && codec_read(&map_codec, json, facts, NULL);
}
