#include "cache/keys/digest.h"

#include <endian.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <pthread.h>

static EVP_MD *sha256;

/* The algorithm is fetched once, since looking it up takes longer than hashing a key. */
static void fetch_algorithm(void)
{
    sha256 = must(EVP_MD_fetch(NULL, "SHA256", NULL));
}

struct hasher *digest_begin(void)
{
    static pthread_once_t fetched = PTHREAD_ONCE_INIT;
    pthread_once(&fetched, fetch_algorithm);
    EVP_MD_CTX *context = must(EVP_MD_CTX_new());
    return must(EVP_DigestInit_ex(context, sha256, NULL) ? context : NULL);
}

void digest_add(struct hasher *hasher, const void *data, size_t size)
{
    EVP_DigestUpdate((EVP_MD_CTX *)hasher, data, size);
}

struct digest digest_finish(struct hasher *hasher)
{
    struct digest digest;
    EVP_DigestFinal_ex((EVP_MD_CTX *)hasher, digest.bytes, NULL);
    EVP_MD_CTX_free((EVP_MD_CTX *)hasher);
    return digest;
}

struct digest digest_of_bytes(const void *data, size_t size)
{
    struct hasher *hasher = digest_begin();
    digest_add(hasher, data, size);
    return digest_finish(hasher);
}

static void add_tag(struct hasher *hasher, char tag, uint64_t number)
{
    uint64_t little_endian = htole64(number);
    digest_add(hasher, &tag, 1);
    digest_add(hasher, &little_endian, sizeof little_endian);
}

static void add_text(struct hasher *hasher, char tag, const char *text)
{
    add_tag(hasher, tag, strlen(text));
    digest_add(hasher, text, strlen(text));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_value(struct hasher *hasher, const json_t *value);

static void add_object(struct hasher *hasher, const json_t *object)
{
    size_t count = 0;
    AUTO_FREE const char **names = must_resize(NULL, json_object_size(object), sizeof *names);
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach ((json_t *)object, name, member)
        names[count++] = name;
    qsort(names, count, sizeof *names, compare_names);

    add_tag(hasher, 'o', count);
    for (size_t i = 0; i < count; i++) {
        add_text(hasher, 'k', names[i]);
        add_value(hasher, json_object_get(object, names[i]));
    }
}

static void add_value(struct hasher *hasher, const json_t *value)
{
    if (json_is_object(value)) {
        add_object(hasher, value);
    } else if (json_is_array(value)) {
        add_tag(hasher, 'a', json_array_size(value));
        for (size_t i = 0; i < json_array_size(value); i++)
            add_value(hasher, json_array_get(value, i));
    } else if (json_is_string(value)) {
        add_text(hasher, 's', json_string_value(value));
    } else {
        char literal[64] = ""; /* No number, boolean or null is longer. */
        json_dumpb(value, literal, sizeof literal - 1, JSON_ENCODE_ANY);
        add_text(hasher, 'l', literal);
    }
}

struct digest digest_of_json(const json_t *value)
{
    struct hasher *hasher = digest_begin();
    add_value(hasher, value);
    return digest_finish(hasher);
}

bool digest_equals(const struct digest *a, const struct digest *b)
{
    return memcmp(a->bytes, b->bytes, DIGEST_BYTES) == 0;
}

struct digest_hex digest_to_hex(const struct digest *digest)
{
    static const char digits[] = "0123456789abcdef";
    struct digest_hex hex = {""};
    for (size_t i = 0; i < DIGEST_BYTES; i++) {
        hex.text[2 * i] = digits[digest->bytes[i] >> 4];
        hex.text[2 * i + 1] = digits[digest->bytes[i] & 0xf];
    }
    return hex;
}

json_t *digest_to_json(const struct digest *digest)
{
    return json_string(digest_to_hex(digest).text);
}

bool digest_from_hex(const char *text, struct digest *digest)
{
    return text && strlen(text) == DIGEST_HEX_LENGTH &&
           OPENSSL_hexstr2buf_ex(digest->bytes, DIGEST_BYTES, NULL, text, '\0') == 1;
}

static json_t *write_digest(const void *value)
{
    return digest_to_json(value);
}

static bool read_digest(const json_t *json, void *value, struct kiln_error *error)
{
    return digest_from_hex(json_string_value(json), value) ||
           error_set(error, KILN_BAD_SPEC, "expected a digest");
}

const struct codec digest_codec = CUSTOM_CODEC(struct digest, write_digest, read_digest);
