/* The transport for web servers and for S3, which differs only in how a request is signed. */
#include "cache/remote/transport.h"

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

static void add_header(struct curl_slist **headers, const char *name, const char *value)
{
    AUTO_FREE char *line = must_format("%s: %s", name, value);
    *headers = must(libcurl.slist_append(*headers, line));
}

static void set_body(CURL *handle, const struct blob *body, struct curl_slist **headers)
{
    libcurl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, "PUT");
    libcurl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->size);
    libcurl.easy_setopt(handle, CURLOPT_POSTFIELDS, body->data);
    add_header(headers, "Content-Type", "application/octet-stream");
}

static enum exchange_status read_status(long status, struct exchange *exchange)
{
    bool is_get = exchange->verb == VERB_GET;
    if (status / 100 == 2)
        return EXCHANGE_DONE;
    free(exchange->received.text);
    exchange->received = (struct buffer){0};
    if (is_get && status == 404)
        return EXCHANGE_DONE;
    error_set(&exchange->error, KILN_IO_ERROR, "it answers %s with HTTP %ld",
              is_get ? "GET" : "PUT", status);
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (refusals[i].status == status) {
            error_set(&exchange->error, KILN_IO_ERROR, "%s; %s", exchange->error.message,
                      refusals[i].advice);
            return refusals[i].result;
        }
    }
    return EXCHANGE_BROKEN;
}

static void authorize(CURL *handle, const struct remote_options *options, const struct blob *sent,
                      struct curl_slist **headers)
{
    if (options->user) {
        libcurl.easy_setopt(handle, CURLOPT_USERNAME, options->user);
        libcurl.easy_setopt(handle, CURLOPT_PASSWORD, options->password);
    } else if (options->password) {
        AUTO_FREE char *bearer = must_format("Bearer %s", options->password);
        add_header(headers, "Authorization", bearer);
    }
    if (!options->user || !options->region)
        return;

    /* For S3, the user and the password are keys with which libcurl signs the request. */
    AUTO_FREE char *scope = must_format("aws:amz:%s:s3", options->region);
    struct digest body = digest_of_bytes(sent->data, sent->size);
    libcurl.easy_setopt(handle, CURLOPT_AWS_SIGV4, scope);
    add_header(headers, "x-amz-content-sha256", digest_to_hex(&body).text);
    if (options->session_token)
        add_header(headers, "x-amz-security-token", options->session_token);
}

static enum exchange_status exchange_http(CURL **connection, const struct remote_options *options,
                                          struct exchange *exchange)
{
    CURL *handle = *connection = *connection ? *connection : must(libcurl.easy_init());
    AUTO_FREE char *url = must_format("%s/%s", options->address, exchange->name.text);
    struct curl_slist *headers = NULL;
    libcurl_prepare(handle, options, url);
    libcurl.easy_setopt(handle, CURLOPT_USERAGENT, "kiln/" KILN_VERSION);
    libcurl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    libcurl.easy_setopt(handle, CURLOPT_WRITEDATA, &exchange->received);
    if (exchange->verb == VERB_PUT)
        set_body(handle, &exchange->sent, &headers);
    authorize(handle, options, &exchange->sent, &headers);
    libcurl.easy_setopt(handle, CURLOPT_HTTPHEADER, headers);

    bool answered = libcurl_check(libcurl.easy_perform(handle), &exchange->error);
    libcurl.slist_free_all(headers);
    long status = 0;
    libcurl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return answered ? read_status(status, exchange) : EXCHANGE_BROKEN;
}

const struct transport transport_http = {.exchange = exchange_http};
