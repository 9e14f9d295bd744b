#include "cache/remote/options.h"

#include "cache/remote/transport.h"

/* ---- Secrets, which people paste into variables and files ---- */

enum { MAX_SECRET_BYTES = 64 << 10 };

/* An editor's byte order mark or line end must not make two machines' secrets differ. */
static char *trimmed(const char *text)
{
    const char *start = text_skip_bom(text);
    return must(text_trim(start, strlen(start)));
}

static char *trimmed_variable(const char *name)
{
    return variable_get(name) ? trimmed(variable_get(name)) : NULL;
}

/* A variable is most often empty because whatever should have filled it failed, as a CI's secret
 * does in a fork. Where going on without it would be less safe, that is an error. */
static bool refuse_empty(const char *name, struct kiln_error *error)
{
    return !text_equals(getenv(name), "") ||
           error_set(error, KILN_BAD_SPEC, "%s is set but empty; give it a value, or unset it",
                     name);
}

/* No error quotes a file's name, since people put the secret itself there by mistake. */
static bool check_readable(const char *variable, struct kiln_error *error)
{
    return access(variable_get(variable), R_OK) == 0 ||
           error_from_errno(error, "%s: cannot read the file that it names", variable);
}

static char *read_secret_file(const char *variable, struct kiln_error *error)
{
    if (!check_readable(variable, error))
        return NULL;
    size_t size = 0;
    AUTO_FREE char *text = file_read(variable_get(variable), MAX_SECRET_BYTES, &size, error);
    if (text && strlen(text) == size)
        return trimmed(text);
    if (text)
        error_set(error, KILN_BAD_SPEC, "expected a text file in UTF-8");
    error_prefix(error, "%s", variable);
    return NULL;
}

enum if_empty { EMPTY_IS_AN_ERROR, EMPTY_IS_UNSET };

/* Reads the variable NAME, or the file that NAME_FILE names. No error quotes the secret. */
static bool read_secret(const char *name, enum if_empty if_empty, char **value,
                        struct kiln_error *error)
{
    AUTO_FREE char *file_variable = must_format("%s_FILE", name);
    bool in_file = variable_get(file_variable) != NULL;
    if (!in_file && !variable_get(name))
        return if_empty == EMPTY_IS_UNSET ||
               (refuse_empty(name, error) && refuse_empty(file_variable, error));
    if (in_file && variable_get(name))
        return error_set(error, KILN_BAD_SPEC, "set %s or %s, not both", name, file_variable);
    *value = in_file ? read_secret_file(file_variable, error) : trimmed_variable(name);
    if (!*value)
        return false;
    return (**value && !strpbrk(*value, "\r\n")) ||
           error_set(error, KILN_BAD_SPEC, "%s: expected one line of text",
                     in_file ? file_variable : name);
}

/* ---- The address ---- */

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

/* libcurl accepts more than plain URLs, and could take a part of a password for the host. */
static bool parse_url(const char *name, const char *text, struct url *url, struct kiln_error *error)
{
    CURLU *parsed = must(libcurl.url());
    if (url_is_plain(text) &&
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
    if (url->scheme && url->host)
        return true;
    error_set(error, KILN_BAD_SPEC,
              "%s: expected SCHEME://[USER:PASSWORD@]HOST[:PORT][/PATH] and no options, with the "
              "punctuation of a password percent-encoded",
              name);
    return false;
}

static void clear_url(struct url *url)
{
    char *parts[] = {url->scheme, url->user, url->password, url->host, url->port, url->path};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        free(parts[i]);
}

/* S3's signature covers the port, so a default one is left out here, as proxies leave it out. */
static char *web_address(const struct url *url)
{
    const char *default_port = text_equals(url->scheme, "https") ? "443" : "80";
    bool has_port = url->port && !text_equals(url->port, default_port);
    return must_format("%s://%s%s%s%s", url->scheme, url->host, has_port ? ":" : "",
                       has_port ? url->port : "", url->path);
}

static bool read_http(struct remote_options *options, const struct url *url,
                      struct kiln_error *error)
{
    (void)error;
    options->address = web_address(url);
    return true;
}

/* For Redis libcurl only connects. It knows no redis://, so https:// tells it to use TLS. */
static bool read_redis(struct remote_options *options, const struct url *url,
                       struct kiln_error *error)
{
    options->address =
        must_format("%s://%s:%s", text_ends_with(url->scheme, "ss") ? "https" : "http", url->host,
                    url->port ? url->port : "6379");
    options->database = *url->path ? must_copy(url->path + 1) : NULL;
    return !options->database || text_consists_of(options->database, "0123456789") ||
           error_set(error, KILN_BAD_SPEC,
                     "KILN_REMOTE: after Redis's host, expected a database's number or nothing");
}

/* Returns `name` if that variable is set, and else the other name. */
static const char *first_set(const char *name, const char *otherwise)
{
    return variable_get(name) ? name : otherwise;
}

static bool read_s3_address(struct remote_options *options, const struct url *bucket,
                            struct kiln_error *error)
{
    const char *name = first_set("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    AUTO_FREE char *text = trimmed_variable(name);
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

/* Tools that hand out lasting keys set the token to nothing, and a missing token weakens nothing.
 */
static bool read_s3_keys(struct remote_options *options, struct kiln_error *error)
{
    free(options->password);
    options->password = NULL;
    return read_secret("AWS_ACCESS_KEY_ID", EMPTY_IS_AN_ERROR, &options->user, error) &&
           read_secret("AWS_SECRET_ACCESS_KEY", EMPTY_IS_AN_ERROR, &options->password, error) &&
           read_secret("AWS_SESSION_TOKEN", EMPTY_IS_UNSET, &options->session_token, error) &&
           (!options->user == !options->password ||
            error_set(error, KILN_BAD_SPEC,
                      "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither"));
}

static bool read_s3_region(struct remote_options *options, struct kiln_error *error)
{
    const char *name = first_set("AWS_REGION", "AWS_DEFAULT_REGION");
    char *region = trimmed_variable(name);
    options->region = region ? region : must_copy("us-east-1");
    return (*options->region && text_consists_of(options->region, TEXT_HOST_CHARACTERS)) ||
           error_set(error, KILN_BAD_SPEC, "%s: expected a name such as us-east-1", name);
}

static bool read_s3(struct remote_options *options, const struct url *url, struct kiln_error *error)
{
    /* S3's signature would need any other character encoded. */
    if (url->user || url->password || url->port ||
        !text_consists_of(url->path, TEXT_HOST_CHARACTERS "/"))
        return error_set(error, KILN_BAD_SPEC,
                         "KILN_REMOTE: expected s3://BUCKET[/PREFIX], of letters, digits and -._/");
    return read_s3_region(options, error) && read_s3_address(options, url, error) &&
           read_s3_keys(options, error);
}

static const struct {
    const char *scheme;
    const struct transport *transport;
    bool (*read)(struct remote_options *options, const struct url *url, struct kiln_error *error);
} schemes[] = {
    {"redis", &transport_redis, read_redis}, {"rediss", &transport_redis, read_redis},
    {"http", &transport_http, read_http},    {"https", &transport_http, read_http},
    {"s3", &transport_http, read_s3},
};

static bool read_address(struct remote_options *options, const char *url, struct kiln_error *error)
{
    __attribute__((cleanup(clear_url))) struct url parts = {0};
    if (!parse_url("KILN_REMOTE", url, &parts, error))
        return false;
    options->user = must_copy(parts.user);
    if (!options->password) /* KILN_REMOTE_PASSWORD wins over a password in the URL. */
        options->password = must_copy(parts.password);
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (text_equals(schemes[i].scheme, parts.scheme)) {
            options->transport = schemes[i].transport;
            return schemes[i].read(options, &parts, error);
        }
    }
    return error_set(error, KILN_BAD_SPEC,
                     "KILN_REMOTE: expected redis://, rediss://, http://, https:// or s3://");
}

/* ---- All the options ---- */

enum {
    DEFAULT_TIMEOUT_MS = 2000,
    DEFAULT_RETRY_MS = 30000,
    DEFAULT_LEASE_MS = 10000,
    SHORTEST_MS = 100,
    LONGEST_MS = 3600000,
};

static bool read_duration(const char *name, int64_t *value_ms, struct kiln_error *error)
{
    return variable_read_integer(name, "milliseconds", SHORTEST_MS, LONGEST_MS, value_ms, error);
}

static bool read_path(const char *name, char **path, struct kiln_error *error)
{
    if (!variable_get(name))
        return refuse_empty(name, error);
    *path = must(path_resolve(NULL, variable_get(name)));
    return check_readable(name, error);
}

static bool read_tls(struct remote_options *options, struct kiln_error *error)
{
    if (!read_path("KILN_REMOTE_CA_FILE", &options->ca_file, error) ||
        !read_path("KILN_REMOTE_CERT_FILE", &options->cert_file, error) ||
        !read_path("KILN_REMOTE_KEY_FILE", &options->key_file, error))
        return false;
    if (options->key_file && !options->cert_file)
        return error_set(error, KILN_BAD_SPEC, "KILN_REMOTE_KEY_FILE needs KILN_REMOTE_CERT_FILE");
    return !options->cert_file || remote_options_use_tls(options) ||
           error_set(error, KILN_BAD_SPEC,
                     "KILN_REMOTE_CERT_FILE needs a server with TLS: rediss:// or https://");
}

static bool read_options(struct remote_options *options, const char *url, struct kiln_error *error)
{
    return libcurl_load(error) &&
           read_secret("KILN_REMOTE_PASSWORD", EMPTY_IS_AN_ERROR, &options->password, error) &&
           read_secret("KILN_REMOTE_SECRET", EMPTY_IS_AN_ERROR, &options->secret, error) &&
           read_address(options, url, error) && read_tls(options, error) &&
           refuse_empty("KILN_REMOTE_READ_ONLY", error) &&
           variable_read_boolean("KILN_REMOTE_READ_ONLY", &options->read_only, error) &&
           read_duration("KILN_REMOTE_TIMEOUT_MS", &options->timeout_ms, error) &&
           read_duration("KILN_REMOTE_RETRY_MS", &options->retry_ms, error) &&
           read_duration("KILN_REMOTE_LEASE_MS", &options->lease_ms, error);
}

void remote_options_load(struct remote_options *options)
{
    *options = (struct remote_options){
        .timeout_ms = DEFAULT_TIMEOUT_MS,
        .retry_ms = DEFAULT_RETRY_MS,
        .lease_ms = DEFAULT_LEASE_MS,
    };
    AUTO_FREE char *url = trimmed_variable("KILN_REMOTE");
    if (!url)
        return;
    options->public_url = must(url_without_credentials(url));
    read_options(options, url, &options->problem);
}

void remote_options_clear(struct remote_options *options)
{
    char *texts[] = {options->public_url,    options->address,  options->ca_file,
                     options->cert_file,     options->key_file, options->database,
                     options->region,        options->user,     options->password,
                     options->session_token, options->secret};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    *options = (struct remote_options){0};
}

bool remote_options_use_tls(const struct remote_options *options)
{
    return text_starts_with(options->address, "https://");
}

bool remote_options_are_usable(const struct remote_options *options)
{
    return options->public_url && options->problem.kind == KILN_CLASS_NONE;
}
