/* Which remote to use and how, from the environment. They never change. */
#pragma once

#include "client/kiln.h"

#include <stdint.h>

/* Every text is owned, and is NULL if it is not set. */
struct remote_options {
    char *public_url;          /* KILN_REMOTE without credentials. NULL if there is no remote. */
    struct kiln_error problem; /* If it has a class, the rest is incomplete and must not be used. */

    const struct backend *backend;
    char *address; /* For libcurl. It has no credentials, and does not end with '/'. */
    char *ca_file;
    char *database; /* Redis. */
    char *region;   /* S3. */

    /* These appear in no message. */
    char *user;
    char *password;
    char *session_token; /* S3. */
    char *secret;

    bool read_only;
    int64_t timeout_ms;
    int64_t retry_ms;
    int64_t lease_ms;
};

/* Reads files, and loads libcurl if there is a remote. Call it before there are threads. */
void remote_options_load(struct remote_options *options);
void remote_options_clear(struct remote_options *options);

/* Whether there is a remote, and nothing is wrong with how it is named. */
bool remote_options_are_usable(const struct remote_options *options);
