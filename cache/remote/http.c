/* The transport for web servers and for S3. s3.h has the little in which S3 differs. */
#include "cache/remote/s3.h"

static const struct {
    long status;
    enum exchange_status result;
    const char *advice;
} refusals[] = {
    {401, EXCHANGE_DENIED, "check the credentials"},
    {403, EXCHANGE_DENIED, "check the credentials, and what they permit"},
    {404, EXCHANGE_DENIED, "make the bucket or folder"},
    {405, EXCHANGE_DENIED, "allow it, or set KILN_REMOTE_READ_ONLY=1"},
    {409, EXCHANGE_DENIED, "make the folder"},
    {413, EXCHANGE_TOO_LARGE, "raise the server's limit on a body's size"},
    {501, EXCHANGE_DENIED, "allow it, or set KILN_REMOTE_READ_ONLY=1"},
    {507, EXCHANGE_DENIED, "the server is full"},
};

static size_t on_body(const char *data, size_t size, size_t count, void *context)
{
    struct buffer *body = context;
    size_t length = size * count;
    if (length > TRANSPORT_MAX_VALUE_BYTES - body->size)
        return 0;
    buffer_add(body, data, length);
    return length;
}

/* Keeps the one header of an answer that matters: where S3 says that the bucket is. */
static size_t on_header(const char *line, size_t size, size_t count, void *context)
{
    static const char name[] = "x-amz-bucket-region:";
    char **bucket_region = context;
    size_t length = size * count;
    if (!*bucket_region && length > strlen(name) && strncasecmp(line, name, strlen(name)) == 0)
        *bucket_region = must(text_trim(line + strlen(name), length - strlen(name)));
    return length;
}

static const char *method_of(const struct exchange *exchange)
{
    return exchange->verb == VERB_GET ? "GET" : "PUT";
}

/* ---- The request ---- */

static void set_body(CURL *handle, const struct blob *body, struct strings *headers)
{
    libcurl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, "PUT");
    libcurl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->size);
    libcurl.easy_setopt(handle, CURLOPT_POSTFIELDS, body->data);
    strings_add(headers, "Content-Type: application/octet-stream");
}

static void log_in(CURL *handle, const struct remote_options *options, struct strings *headers)
{
    if (options->user) {
        libcurl.easy_setopt(handle, CURLOPT_USERNAME, options->user);
        libcurl.easy_setopt(handle, CURLOPT_PASSWORD, options->password);
    } else if (options->password) {
        strings_addf(headers, "Authorization: Bearer %s", options->password);
    }
}

/* Returns the request's headers, which the caller frees once it has been sent. */
static struct curl_slist *set_request(CURL *handle, const struct remote_options *options,
                                      const struct exchange *exchange)
{
    AUTO_FREE char *url = must_format("%s/%s", options->address, exchange->name.text);
    AUTO_STRINGS headers = {0};
    libcurl_prepare(handle, options, url);
    libcurl.easy_setopt(handle, CURLOPT_USERAGENT, "kiln/" KILN_VERSION);
    if (exchange->verb == VERB_PUT)
        set_body(handle, &exchange->sent, &headers);
    if (options->region && options->user) /* For S3, the user and the password are its keys. */
        s3_sign(options, method_of(exchange), url, &exchange->sent, &headers);
    else
        log_in(handle, options, &headers);

    struct curl_slist *list = NULL;
    STRINGS_FOR_EACH (header, &headers)
        list = must(libcurl.slist_append(list, header));
    libcurl.easy_setopt(handle, CURLOPT_HTTPHEADER, list);
    return list;
}

/* ---- The answer ---- */

static enum exchange_status advise(struct exchange *exchange, const char *advice,
                                   enum exchange_status result)
{
    error_set(&exchange->error, KILN_IO_ERROR, "%s; %s", exchange->error.message, advice);
    return result;
}

/* Reads an answer that is no success. It may still be a plain miss, which is no failure. */
static enum exchange_status read_refusal(const struct remote_options *options, long status,
                                         const char *bucket_region, struct exchange *exchange)
{
    AUTO_FREE char *body = exchange->received.text;
    exchange->received = (struct buffer){0};
    struct s3_error s3 = {0};
    if (options->region)
        s3 = s3_read_error(options, status, body, bucket_region);
    if (exchange->verb == VERB_GET && status == 404 && !*s3.advice.text)
        return EXCHANGE_DONE;

    error_set(&exchange->error, KILN_IO_ERROR, "it answers %s with HTTP %ld%s%s",
              method_of(exchange), status, *s3.code.text ? " " : "", s3.code.text);
    if (*s3.advice.text)
        return advise(exchange, s3.advice.text, s3.result);
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (refusals[i].status == status)
            return advise(exchange, refusals[i].advice, refusals[i].result);
    }
    /* nginx completes the handshake with a client whose certificate it rejects, and answers 400. */
    if (status == 400 && !*s3.code.text && remote_options_use_tls(options))
        return advise(exchange, libcurl_certificate_advice(options), EXCHANGE_BROKEN);
    return EXCHANGE_BROKEN;
}

static enum exchange_status exchange_http(CURL **connection, const struct remote_options *options,
                                          struct exchange *exchange)
{
    CURL *handle = *connection = *connection ? *connection : must(libcurl.easy_init());
    struct curl_slist *headers = set_request(handle, options, exchange);
    AUTO_FREE char *bucket_region = NULL;
    libcurl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    libcurl.easy_setopt(handle, CURLOPT_WRITEDATA, &exchange->received);
    libcurl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    libcurl.easy_setopt(handle, CURLOPT_HEADERDATA, &bucket_region);

    CURLcode code = libcurl.easy_perform(handle);
    libcurl.slist_free_all(headers);
    if (!libcurl_check_transfer(code, options, &exchange->error))
        return EXCHANGE_BROKEN;
    long status = 0;
    libcurl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return status / 100 == 2 ? EXCHANGE_DONE
                             : read_refusal(options, status, bucket_region, exchange);
}

const struct transport transport_http = {.exchange = exchange_http};
