#include "cache/remote/options.h"

#include "cache/remote/address.h"
#include "cache/remote/libcurl.h"
#include "cache/remote/secret.h"
#include "client/base/base.h"

#include "client/base/variable.h"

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
        return true;
    *path = must(path_resolve(NULL, variable_get(name)));
    return access(*path, R_OK) == 0 || error_from_errno(error, "%s: cannot read %s", name, *path);
}

static bool read_options(struct remote_options *options, const char *url, struct kiln_error *error)
{
    return libcurl_load(error) && secret_read("KILN_REMOTE_PASSWORD", &options->password, error) &&
           secret_read("KILN_REMOTE_SECRET", &options->secret, error) &&
           address_read(options, url, error) &&
           read_path("KILN_REMOTE_CA_FILE", &options->ca_file, error) &&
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
    AUTO_FREE char *url = secret_trim_variable("KILN_REMOTE");
    if (!url)
        return;
    options->public_url = must(url_without_credentials(url));
    struct kiln_error error;
    if (!read_options(options, url, &error))
        options->problem = error;
}

void remote_options_clear(struct remote_options *options)
{
    char *texts[] = {options->public_url, options->address,       options->ca_file,
                     options->database,   options->region,        options->user,
                     options->password,   options->session_token, options->secret};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    *options = (struct remote_options){0};
}

bool remote_options_are_usable(const struct remote_options *options)
{
    return options->public_url && options->problem.kind == KILN_CLASS_NONE;
}
