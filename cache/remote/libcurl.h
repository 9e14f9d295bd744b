/* libcurl makes the connections of every transport. It is loaded only if a remote is named, since
 * it and the libraries that it needs take longer to load than the daemon takes to start. */
#pragma once

#include "cache/remote/options.h"

#include <curl/curl.h>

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
