/* A transport speaks the protocol of one kind of server. The server keeps values by name, and
 * perhaps leases. Thread-safe; calls wait for the network. */
#pragma once

#include "cache/entry/blob.h"
#include "cache/remote/options.h"

#include <curl/curl.h>

enum { TRANSPORT_MAX_VALUE_BYTES = 256 << 20 };

/* A lease is a value that expires. It holds its holder's token, which the lease verbs send. */
enum verb {
    VERB_GET,
    VERB_PUT,
    VERB_CLAIM, /* Takes a lease if it is free, and receives the token of whoever then holds it. */
    VERB_RENEW, /* Extends a lease, unless it has passed to another holder. */
    VERB_RELEASE, /* Deletes a lease, unless it has passed to another holder. */
    VERB_COUNT,
};

/* The name of a value on the server: "kiln1-KIND-DIGEST". */
struct value_name {
    char text[128];
};

/* One request to the server, and its answer. */
struct exchange {
    enum verb verb;
    struct value_name name;
    struct blob sent;        /* The exchange only borrows these bytes. */
    bool is_probe;           /* The request is sent even while a circuit breaker is open. */
    struct buffer received;  /* The caller frees the text. It is NULL if there is no such value. */
    struct kiln_error error; /* Says why the exchange failed. It never holds credentials. */
};

enum exchange_status {
    EXCHANGE_DONE,
    EXCHANGE_TOO_LARGE, /* The server will not take this value. */
    EXCHANGE_DENIED,    /* The server works, but does not allow this verb. */
    EXCHANGE_BROKEN,    /* The server is down, slow or talks nonsense. */
};

struct transport {
    bool has_leases;
    /* Returns within the options' time-out. `*connection` is NULL, or a connection that an earlier
     * call left. The call may replace it, and the caller cleans it up. */
    enum exchange_status (*exchange)(CURL **connection, const struct remote_options *options,
                                     struct exchange *exchange);
};

extern const struct transport transport_redis, transport_http;

/* libcurl makes the connections of every transport. It is loaded only if a remote is named, since
 * it and the libraries that it needs take longer to load than the daemon takes to start. */
#define LIBCURL_FUNCTIONS(X) \
    X(global_init)           \
    X(free)                  \
    X(easy_init)             \
    X(easy_setopt)           \
    X(easy_getinfo)          \
    X(easy_perform)          \
    X(easy_send)             \
    X(easy_recv)             \
    X(easy_reset)            \
    X(easy_cleanup)          \
    X(easy_strerror)         \
    X(slist_append)          \
    X(slist_free_all)        \
    X(url)                   \
    X(url_set)               \
    X(url_get)               \
    X(url_cleanup)

/* `libcurl.easy_init` is curl_easy_init(), and so on. */
extern struct libcurl {
#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *(name);
    LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} libcurl;

/* Fills `libcurl`. Call it before there are threads. */
bool libcurl_load(struct kiln_error *error);

/* Resets a handle's options, and sets the URL, the time-out and TLS. Its connection stays open. */
void libcurl_prepare(CURL *handle, const struct remote_options *options, const char *url);

/* Turns any code but CURLE_OK into an error. The message quotes nothing from the request. */
bool libcurl_check(CURLcode code, struct kiln_error *error);

/* Does the same for a call that used the network, and adds advice on the client's certificate where
 * that may be the cause. */
bool libcurl_check_transfer(CURLcode code, const struct remote_options *options,
                            struct kiln_error *error);

/* Returns what to try if a server with TLS turns the client away and does not say why. */
const char *libcurl_certificate_advice(const struct remote_options *options);
