#include "cache/remote/s3.h"

#include <openssl/hmac.h>
#include <time.h>

/* ---- Signature version 4 ----
 *
 * libcurl can sign too, but that of Ubuntu 22.04 leaves the port and the session token out. */

#define ALGORITHM "AWS4-HMAC-SHA256"

static struct digest hmac(const void *key, size_t key_size, const char *message)
{
    struct digest result;
    must(HMAC(EVP_sha256(), key, (int)key_size, (const unsigned char *)message, strlen(message),
              result.bytes, NULL));
    return result;
}

static struct digest_hex hash_in_hex(const void *data, size_t size)
{
    struct digest digest = digest_of_bytes(data, size);
    return digest_to_hex(&digest);
}

/* The key is derived from the secret key by each part of the scope in turn. */
static struct digest_hex signature_of(const char *message, const char *secret, const char *scope)
{
    AUTO_FREE char *first_key = must_format("AWS4%s", secret);
    AUTO_FREE char *parts = must_copy(scope);
    char *rest = parts;
    struct digest key = hmac(first_key, strlen(first_key), strsep(&rest, "/"));
    while (rest)
        key = hmac(key.bytes, DIGEST_BYTES, strsep(&rest, "/"));
    struct digest signature = hmac(key.bytes, DIGEST_BYTES, message);
    return digest_to_hex(&signature);
}

static struct short_text time_stamp(void)
{
    struct short_text stamp;
    time_t now = time(NULL);
    strftime(stamp.text, sizeof stamp.text, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){0}));
    return stamp;
}

void s3_sign(const struct remote_options *options, const char *method, const char *url,
             const struct blob *body, struct strings *headers)
{
    const char *host_start = strstr(url, "://") + strlen("://");
    const char *path = strchr(host_start, '/');
    AUTO_FREE char *host = must(strndup(host_start, (size_t)(path - host_start)));
    struct short_text stamp = time_stamp();
    struct digest_hex body_hash = hash_in_hex(body->data, body->size);

    /* The signature covers these headers, in the order of their names. */
    AUTO_MAP covered = {0};
    map_set(&covered, "host", host);
    map_set(&covered, "x-amz-content-sha256", body_hash.text);
    map_set(&covered, "x-amz-date", stamp.text);
    if (options->session_token)
        map_set(&covered, "x-amz-security-token", options->session_token);

    struct buffer request = {0};
    AUTO_STRINGS names = {0};
    buffer_printf(&request, "%s\n%s\n\n", method, path);
    MAP_FOR_EACH (header, &covered) {
        buffer_printf(&request, "%s:%s\n", header->key, header->value);
        strings_add(&names, header->key);
        strings_addf(headers, "%s: %s", header->key, header->value);
    }
    AUTO_FREE char *name_list = strings_join(&names, ";");
    buffer_printf(&request, "\n%s\n%s", name_list, body_hash.text);

    AUTO_FREE char *scope = must_format("%.8s/%s/s3/aws4_request", stamp.text, options->region);
    AUTO_FREE char *message = must_format(ALGORITHM "\n%s\n%s\n%s", stamp.text, scope,
                                          hash_in_hex(request.text, request.size).text);
    free(request.text);
    strings_addf(
        headers, "Authorization: " ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
        options->user, scope, name_list, signature_of(message, options->password, scope).text);
}

/* ---- Errors ---- */

enum { LONGEST_QUOTED = 40 };

#define REGION_CODES                                                      \
    "@(AuthorizationHeaderMalformed|PermanentRedirect|TemporaryRedirect|" \
    "IllegalLocationConstraintException|InvalidRegion)"

static const struct {
    const char *codes; /* A pattern for text_matches(). */
    enum exchange_status result;
    const char *advice;
} known_errors[] = {
    {"NoSuchBucket", EXCHANGE_BROKEN, "make the bucket, or correct its name in KILN_REMOTE"},
    {"InvalidBucketName", EXCHANGE_BROKEN, "correct the bucket's name in KILN_REMOTE"},
    {REGION_CODES, EXCHANGE_BROKEN, "check that AWS_REGION and the endpoint are the bucket's"},
    {"@(ExpiredToken|TokenRefreshRequired)", EXCHANGE_BROKEN,
     "AWS_SESSION_TOKEN has expired; renew it and the keys, then run 'kiln stop'"},
    {"InvalidToken?(Id)", EXCHANGE_BROKEN,
     "check that AWS_SESSION_TOKEN belongs to these keys and has not expired"},
    {"InvalidAccessKeyId", EXCHANGE_BROKEN,
     "check AWS_ACCESS_KEY_ID; a temporary key also needs AWS_SESSION_TOKEN, and expires"},
    {"SignatureDoesNotMatch", EXCHANGE_BROKEN, "check AWS_SECRET_ACCESS_KEY"},
    {"RequestTimeTooSkewed", EXCHANGE_BROKEN,
     "this machine's clock is too far from the server's; set it right"},
    {"AccessDenied", EXCHANGE_DENIED,
     "give AWS_ACCESS_KEY_ID a key that may GetObject, PutObject and ListBucket"},
    {"SlowDown", EXCHANGE_BROKEN, "the bucket gets too many requests; hand out a bundle"},
    {"EntityTooLarge", EXCHANGE_TOO_LARGE, "raise the server's limit on an object's size"},
};

/* Returns a word of the server's if it is safe to show, and otherwise an empty text. */
static struct short_text quote(const struct remote_options *options, const char *word)
{
    const char *credentials[] = {options->user, options->password, options->session_token};
    bool is_safe =
        word && strlen(word) <= LONGEST_QUOTED && text_consists_of(word, TEXT_HOST_CHARACTERS);
    for (size_t i = 0; i < COUNT_OF(credentials) && is_safe; i++)
        is_safe = !credentials[i] || !strstr(word, credentials[i]);
    return short_text_format("%s", is_safe ? word : "");
}

/* An error's body is flat XML, and the two elements that matter hold one word each. */
static struct short_text quote_element(const struct remote_options *options, const char *body,
                                       const char *tag)
{
    const char *found = body ? strstr(body, tag) : NULL;
    const char *start = found ? found + strlen(tag) : "";
    AUTO_FREE char *word = must(text_trim(start, strcspn(start, "<")));
    return quote(options, word);
}

/* A server may name the bucket's region with any error, so the name alone proves nothing. */
static bool blames_region(long status, const char *code)
{
    return *code ? text_matches(code, REGION_CODES) : status / 100 == 3 || status == 400;
}

struct s3_error s3_read_error(const struct remote_options *options, long status, const char *body,
                              const char *bucket_region)
{
    struct s3_error error = {quote_element(options, body, "<Code>"), .result = EXCHANGE_BROKEN};
    for (size_t i = 0; i < COUNT_OF(known_errors); i++) {
        if (text_matches(error.code.text, known_errors[i].codes)) {
            error.advice = short_text_format("%s", known_errors[i].advice);
            error.result = known_errors[i].result;
        }
    }
    struct short_text region =
        bucket_region ? quote(options, bucket_region) : quote_element(options, body, "<Region>");
    if (*region.text && blames_region(status, error.code.text))
        error.advice = short_text_format(
            "the bucket is in %s; set AWS_REGION to that, and name that region's endpoint",
            region.text);
    return error;
}
