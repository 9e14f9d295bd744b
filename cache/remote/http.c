/* GET and PUT, on a web server or on S3, which differs only in how a request is signed. */
#include "cache/keys/digest.h"
#include "cache/remote/backend.h"
#include "client/base/base.h"

static const struct {
    long status;
    enum result result;
    const char *advice;
} refusals[] = {
    {401, RESULT_DENIED, "; check the credentials"},
    {403, RESULT_DENIED, "; check the credentials, and what they permit"},
    {404, RESULT_DENIED, "; make the bucket or folder"},
    {405, RESULT_DENIED, "; allow it, or set KILN_REMOTE_READ_ONLY=1"},
    {409, RESULT_DENIED, "; make the folder"},
    {413, RESULT_TOO_LARGE, "; raise the server's limit on a body's size"},
    {501, RESULT_DENIED, "; allow it, or set KILN_REMOTE_READ_ONLY=1"},
    {507, RESULT_DENIED, "; the server is full"},
};

static size_t on_body(const char *data, size_t size, size_t count, void *context)
{
    struct blob *body = context;
    size_t length = size * count;
    if (length > BACKEND_MAX_VALUE_BYTES - body->size)
        return 0;
    body->data = must_resize(body->data, body->size + length + 1, 1);
    memcpy(body->data + body->size, data, length);
    body->size += length;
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

static enum result read_status(long status, struct exchange *exchange)
{
    bool is_get = exchange->verb == VERB_GET;
    if (status / 100 == 2)
        return RESULT_DONE;
    free(exchange->received.data);
    exchange->received = (struct blob){0};
    if (is_get && status == 404)
        return RESULT_DONE;
    size_t row = 0;
    while (row < COUNT_OF(refusals) && refusals[row].status != status)
        row++;
    bool known = row < COUNT_OF(refusals);
    error_set(&exchange->error, KILN_IO_ERROR, "it answers %s with HTTP %ld%s",
              is_get ? "GET" : "PUT", status, known ? refusals[row].advice : "");
    return known ? refusals[row].result : RESULT_BROKEN;
}

typedef void authorizer(CURL *handle, const struct remote_options *options,
                        const struct exchange *exchange, struct curl_slist **headers);

static enum result transfer(CURL **connection, const struct remote_options *options,
                            struct exchange *exchange, authorizer *authorize)
{
    CURL *handle = *connection = *connection ? *connection : must(libcurl.easy_init());
    AUTO_FREE char *url = must_format("%s/%s", options->address, exchange->name);
    struct curl_slist *headers = NULL;
    libcurl_prepare(handle, options, url);
    libcurl.easy_setopt(handle, CURLOPT_USERAGENT, "kiln/" KILN_VERSION);
    libcurl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    libcurl.easy_setopt(handle, CURLOPT_WRITEDATA, &exchange->received);
    if (exchange->verb == VERB_PUT)
        set_body(handle, &exchange->sent, &headers);
    authorize(handle, options, exchange, &headers);
    libcurl.easy_setopt(handle, CURLOPT_HTTPHEADER, headers);

    bool answered = libcurl_check(libcurl.easy_perform(handle), &exchange->error);
    libcurl.slist_free_all(headers);
    long status = 0;
    libcurl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return answered ? read_status(status, exchange) : RESULT_BROKEN;
}

static void authorize_http(CURL *handle, const struct remote_options *options,
                           const struct exchange *exchange, struct curl_slist **headers)
{
    (void)exchange;
    if (options->user) {
        libcurl.easy_setopt(handle, CURLOPT_USERNAME, options->user);
        libcurl.easy_setopt(handle, CURLOPT_PASSWORD, options->password);
    } else if (options->password) {
        AUTO_FREE char *bearer = must_format("Bearer %s", options->password);
        add_header(headers, "Authorization", bearer);
    }
}

static void authorize_s3(CURL *handle, const struct remote_options *options,
                         const struct exchange *exchange, struct curl_slist **headers)
{
    if (!options->user)
        return;
    AUTO_FREE char *scope = must_format("aws:amz:%s:s3", options->region);
    struct digest body = digest_of_bytes(exchange->sent.data, exchange->sent.size);
    libcurl.easy_setopt(handle, CURLOPT_AWS_SIGV4, scope);
    libcurl.easy_setopt(handle, CURLOPT_USERNAME, options->user);
    libcurl.easy_setopt(handle, CURLOPT_PASSWORD, options->password);
    add_header(headers, "x-amz-content-sha256", digest_to_hex(&body).text);
    if (options->session_token)
        add_header(headers, "x-amz-security-token", options->session_token);
}

static enum result exchange_http(CURL **connection, const struct remote_options *options,
                                 struct exchange *exchange)
{
    return transfer(connection, options, exchange, authorize_http);
}

static enum result exchange_s3(CURL **connection, const struct remote_options *options,
                               struct exchange *exchange)
{
    return transfer(connection, options, exchange, authorize_s3);
}

const struct backend backend_http = {.exchange = exchange_http};
const struct backend backend_s3 = {.exchange = exchange_s3};
