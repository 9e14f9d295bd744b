/* What a kind of server must do: keep values by name, and perhaps leases. */
#pragma once

#include "cache/entry/blob.h"
#include "cache/remote/libcurl.h"

enum { BACKEND_MAX_VALUE_BYTES = 256 << 20 };

/* A lease is a value that expires: its holder's token, which the last three verbs send. */
enum verb {
    VERB_GET,
    VERB_PUT,
    VERB_CLAIM, /* Takes it if it is free. Receives the token of whoever then holds it. */
    VERB_RENEW, /* These two leave another's lease alone. */
    VERB_RELEASE,
    VERB_COUNT,
};

struct exchange {
    enum verb verb;
    const char *name;
    struct blob sent;        /* Borrowed. */
    struct blob received;    /* The caller frees it. Its data is NULL if there is no such value. */
    struct kiln_error error; /* Unless it is done. It never holds credentials. */
};

enum result {
    RESULT_DONE,
    RESULT_TOO_LARGE, /* The server will not take this value. */
    RESULT_DENIED,    /* It works, but will not do this verb. */
    RESULT_BROKEN,    /* It is down, slow or wrong, and the connection is not to be used again. */
};

struct backend {
    bool has_leases;
    /*
     * Ends within the options' time-out. `*connection` is one that an earlier call left, or NULL;
     * it may be replaced, and is the caller's to clean up.
     */
    enum result (*exchange)(CURL **connection, const struct remote_options *options,
                            struct exchange *exchange);
};

extern const struct backend backend_redis, backend_http, backend_s3;
