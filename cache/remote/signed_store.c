#include "cache/remote/signed_store.h"

#include "client/base/base.h"
#include "client/base/log.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

struct value_name signed_store_name(const char *kind, const struct digest *digest)
{
    struct value_name name;
    snprintf(name.text, sizeof name.text, "kiln1-%s-%s", kind, digest_to_hex(digest).text);
    return name;
}

/* All zeros where there is no secret. */
static struct digest sign(const char *secret, struct value_name name, const struct blob *value)
{
    struct digest signature = {0};
    if (!secret)
        return signature;
    struct digest contents = digest_of_bytes(value->data, value->size);
    AUTO_FREE char *claim = must_format("%s %s", name.text, digest_to_hex(&contents).text);
    must(HMAC(EVP_sha256(), secret, (int)strlen(secret), (const unsigned char *)claim,
              strlen(claim), signature.bytes, NULL));
    return signature;
}

void signed_store_refuse(struct signed_store *store, struct value_name name, const char *why)
{
    store->refused++;
    log_line("remote %s: refused %s: %s", store->options->public_url, name.text, why);
}

/* A stored value is the signature, then the blob. Nothing is unpacked before both are checked. */
static const char *find_flaw(const char *secret, struct value_name name, const struct blob *stored)
{
    if (stored->size < DIGEST_BYTES)
        return "it is damaged";
    struct blob value = {stored->data + DIGEST_BYTES, stored->size - DIGEST_BYTES};
    if (!blob_is_intact(value.data, value.size))
        return "it is damaged";
    if (secret && CRYPTO_memcmp(sign(secret, name, &value).bytes, stored->data, DIGEST_BYTES) != 0)
        return "it is not signed with this KILN_REMOTE_SECRET";
    return NULL;
}

bool signed_store_get(struct signed_store *store, struct value_name name, struct blob *value)
{
    struct exchange get = {.verb = VERB_GET, .name = name.text};
    bool answered = connection_pool_exchange(store->pool, &get);
    AUTO_FREE char *stored = get.received.data;
    const char *flaw = stored ? find_flaw(store->options->secret, name, &get.received) : NULL;
    *value = (struct blob){0};
    if (flaw) {
        signed_store_refuse(store, name, flaw);
    } else if (stored) {
        value->size = get.received.size - DIGEST_BYTES;
        value->data = must_copy_bytes(stored + DIGEST_BYTES, value->size);
    }
    return answered;
}

bool signed_store_put(struct signed_store *store, struct value_name name, struct blob value)
{
    struct digest signature = sign(store->options->secret, name, &value);
    AUTO_FREE char *stored = must_resize(value.data, DIGEST_BYTES + value.size, 1);
    memmove(stored + DIGEST_BYTES, stored, value.size);
    memcpy(stored, signature.bytes, DIGEST_BYTES);
    struct exchange put = {VERB_PUT, name.text, .sent = {stored, DIGEST_BYTES + value.size}};
    bool done = connection_pool_exchange(store->pool, &put);
    free(put.received.data);
    return done;
}
