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
    {CURLE_SEND_ERROR, "it broke off the connection"},
    {CURLE_RECV_ERROR, "it broke off the connection"},
    {CURLE_SSL_CONNECT_ERROR, "the TLS handshake failed"},
    {CURLE_SSL_CERTPROBLEM,
     "cannot use KILN_REMOTE_CERT_FILE and KILN_REMOTE_KEY_FILE; expected a certificate and its "
     "key in PEM, with no passphrase"},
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
        return error_set(error, KILN_IO_ERROR, "install libcurl 7.81 or later: %s", dlerror());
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
    libcurl.easy_setopt(handle, CURLOPT_SSLCERT, options->cert_file);
    libcurl.easy_setopt(handle, CURLOPT_SSLKEY, options->key_file);
    /* Without this, OpenSSL would ask at the terminal for the passphrase of an encrypted key. */
    libcurl.easy_setopt(handle, CURLOPT_KEYPASSWD, "");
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

const char *libcurl_certificate_advice(const struct remote_options *options)
{
    return options->cert_file
               ? "check that it trusts the client certificate in KILN_REMOTE_CERT_FILE"
               : "if it wants a client certificate, set KILN_REMOTE_CERT_FILE and "
                 "KILN_REMOTE_KEY_FILE";
}

/* A server rejects a client's certificate during the handshake of TLS 1.2, but after that of 1.3.
 * Its alert is then often lost to the reset that follows, so any of these codes may be the sign. */
static bool may_be_rejection(CURLcode code)
{
    return code == CURLE_SSL_CONNECT_ERROR || code == CURLE_SSL_CLIENTCERT ||
           code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING;
}

bool libcurl_check_transfer(CURLcode code, const struct remote_options *options,
                            struct kiln_error *error)
{
    if (libcurl_check(code, error))
        return true;
    if (remote_options_use_tls(options) && may_be_rejection(code))
        error_set(error, KILN_IO_ERROR, "%s; %s", error->message,
                  libcurl_certificate_advice(options));
    return false;
}
