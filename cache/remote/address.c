#include "cache/remote/address.h"

#include "cache/remote/backend.h"
#include "cache/remote/secret.h"
#include "client/base/base.h"

#include "client/base/variable.h"

#define DIGITS "0123456789"
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-._/"

struct url {
    char *scheme, *user, *password, *host, *port, *path;
};

static char *take_part(CURLU *parsed, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    libcurl.url_get(parsed, part, &text, flags);
    char *copy = text && *text ? must_copy(text) : NULL;
    libcurl.free(text);
    return copy;
}

static char *take_path(CURLU *parsed)
{
    char *path = must(take_part(parsed, CURLUPART_PATH, 0));
    for (size_t length = strlen(path); length > 0 && path[length - 1] == '/'; length--)
        path[length - 1] = '\0';
    return path;
}

/* A stray '@', '?' or '#' is most likely in a password, which would then be taken for a host. */
static bool parse_url(const char *name, const char *text, struct url *url, struct kiln_error *error)
{
    CURLU *parsed = must(libcurl.url());
    if (!strpbrk(text, "?#") &&
        libcurl.url_set(parsed, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK)
        *url = (struct url){
            .scheme = take_part(parsed, CURLUPART_SCHEME, 0),
            .user = take_part(parsed, CURLUPART_USER, CURLU_URLDECODE),
            .password = take_part(parsed, CURLUPART_PASSWORD, CURLU_URLDECODE),
            .host = take_part(parsed, CURLUPART_HOST, 0),
            .port = take_part(parsed, CURLUPART_PORT, 0),
            .path = take_path(parsed),
        };
    libcurl.url_cleanup(parsed);
    if (url->scheme && url->host && !strchr(url->path, '@'))
        return true;
    error_set(error, KILN_BAD_SPEC,
              "%s: expected SCHEME://[USER:PASSWORD@]HOST[:PORT][/PATH], with any '/', '@', '?' or "
              "'#' of a password percent-encoded",
              name);
    return false;
}

static void clear_url(struct url *url)
{
    char *parts[] = {url->scheme, url->user, url->password, url->host, url->port, url->path};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        free(parts[i]);
}

static char *web_address(const struct url *url)
{
    return must_format("%s://%s%s%s%s", url->scheme, url->host, url->port ? ":" : "",
                       url->port ? url->port : "", url->path);
}

static bool consists_of(const char *text, const char *characters)
{
    return text[strspn(text, characters)] == '\0';
}

static void copy_credentials(struct remote_options *options, const struct url *url)
{
    options->user = url->user ? must_copy(url->user) : NULL;
    if (!options->password && url->password)
        options->password = must_copy(url->password);
}

static bool read_http(struct remote_options *options, const struct url *url,
                      struct kiln_error *error)
{
    (void)error;
    copy_credentials(options, url);
    options->address = web_address(url);
    return true;
}

/* libcurl only connects, and the web's schemes are how it is told whether to use TLS. */
static bool read_redis(struct remote_options *options, const struct url *url,
                       struct kiln_error *error)
{
    copy_credentials(options, url);
    options->address =
        must_format("%s://%s:%s", text_ends_with(url->scheme, "ss") ? "https" : "http", url->host,
                    url->port ? url->port : "6379");
    options->database = *url->path ? must_copy(url->path + 1) : NULL;
    return !options->database || consists_of(options->database, DIGITS) ||
           error_set(error, KILN_BAD_SPEC,
                     "KILN_REMOTE: after Redis's host, expected a database's number or nothing");
}

static const char *first_set(const char *name, const char *otherwise)
{
    return variable_get(name) ? name : otherwise;
}

static bool read_s3_address(struct remote_options *options, const struct url *bucket,
                            struct kiln_error *error)
{
    const char *name = first_set("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    AUTO_FREE char *text = secret_trim_variable(name);
    if (!text || !(text_starts_with(text, "https://") || text_starts_with(text, "http://")))
        return error_set(error, KILN_BAD_SPEC,
                         "s3:// needs %s to name the server, as in https://s3.REGION.amazonaws.com",
                         name);
    __attribute__((cleanup(clear_url))) struct url endpoint = {0};
    if (!parse_url(name, text, &endpoint, error))
        return false;
    AUTO_FREE char *server = web_address(&endpoint);
    options->address = must_format("%s/%s%s", server, bucket->host, bucket->path);
    return true;
}

static bool read_s3_keys(struct remote_options *options, struct kiln_error *error)
{
    free(options->password);
    options->password = NULL;
    return secret_read("AWS_ACCESS_KEY_ID", &options->user, error) &&
           secret_read("AWS_SECRET_ACCESS_KEY", &options->password, error) &&
           secret_read("AWS_SESSION_TOKEN", &options->session_token, error) &&
           (!options->user == !options->password ||
            error_set(error, KILN_BAD_SPEC,
                      "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither"));
}

static bool read_s3(struct remote_options *options, const struct url *url, struct kiln_error *error)
{
    /* S3 signs other characters in an encoding that not every libcurl gives them. */
    if (url->user || url->password || url->port || !consists_of(url->path, PLAIN_CHARACTERS))
        return error_set(error, KILN_BAD_SPEC,
                         "KILN_REMOTE: expected s3://BUCKET[/PREFIX], of letters, digits and -._/");
    char *region = secret_trim_variable(first_set("AWS_REGION", "AWS_DEFAULT_REGION"));
    options->region = region ? region : must_copy("us-east-1");
    return read_s3_address(options, url, error) && read_s3_keys(options, error);
}

static const struct {
    const char *scheme;
    const struct backend *backend;
    bool (*read)(struct remote_options *options, const struct url *url, struct kiln_error *error);
} schemes[] = {
    {"redis", &backend_redis, read_redis}, {"rediss", &backend_redis, read_redis},
    {"http", &backend_http, read_http},    {"https", &backend_http, read_http},
    {"s3", &backend_s3, read_s3},
};

bool address_read(struct remote_options *options, const char *url, struct kiln_error *error)
{
    __attribute__((cleanup(clear_url))) struct url parts = {0};
    if (!parse_url("KILN_REMOTE", url, &parts, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (text_equals(schemes[i].scheme, parts.scheme)) {
            options->backend = schemes[i].backend;
            return schemes[i].read(options, &parts, error);
        }
    }
    return error_set(error, KILN_BAD_SPEC,
                     "KILN_REMOTE: expected redis://, rediss://, http://, https:// or s3://");
}
