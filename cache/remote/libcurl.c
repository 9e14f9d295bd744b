#include "cache/remote/transport.h"

#include <dlfcn.h>

struct libcurl libcurl;

static const struct {
    const char *name;
    void **address;
} functions[] = {
#define LIBCURL_ROW(name) {"curl_" #name, (void **)&libcurl.name},
    LIBCURL_FUNCTIONS(LIBCURL_ROW)};

static const struct {
    CURLcode code;
    const char *message;
} explanations[] = {
    {CURLE_OPERATION_TIMEDOUT, "it did not answer in time; KILN_REMOTE_TIMEOUT_MS sets how long"},
    {CURLE_COULDNT_CONNECT, "cannot connect to it"},
    {CURLE_GOT_NOTHING, "it closed the connection"},
    {CURLE_WRITE_ERROR, "its answer is too large"},
    {CURLE_PEER_FAILED_VERIFICATION,
     "its certificate is not trusted for this host; KILN_REMOTE_CA_FILE names a private authority"},
};

bool libcurl_load(struct kiln_error *error)
{
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
    bool loaded = library != NULL;
    for (size_t i = 0; i < COUNT_OF(functions) && loaded; i++) {
        *functions[i].address = dlsym(library, functions[i].name);
        loaded = *functions[i].address != NULL;
    }
    if (!loaded)
        return error_set(error, KILN_IO_ERROR, "install libcurl 7.75 or later: %s", dlerror());
    return libcurl_check(libcurl.global_init(CURL_GLOBAL_DEFAULT), error);
}

void libcurl_prepare(CURL *handle, const struct remote_options *options, const char *url)
{
    libcurl.easy_reset(handle);
    libcurl.easy_setopt(handle, CURLOPT_URL, url);
    libcurl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    libcurl.easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    libcurl.easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)options->timeout_ms);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Without this, a call that has timed out still waits for a name server that is silent. */
    libcurl.easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
#endif
    if (options->ca_file) {
        libcurl.easy_setopt(handle, CURLOPT_CAINFO, options->ca_file);
        libcurl.easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
}

bool libcurl_check(CURLcode code, struct kiln_error *error)
{
    const char *message = libcurl.easy_strerror(code);
    for (size_t i = 0; i < COUNT_OF(explanations); i++) {
        if (explanations[i].code == code)
            message = explanations[i].message;
    }
    return code == CURLE_OK || error_set(error, KILN_IO_ERROR, "%s", message);
}
