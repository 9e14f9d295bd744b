/* The remote's settings. They are read once from the environment, so threads may share them. */
#pragma once

#include "client/base/base.h"

/* The struct owns every text in it. A text that is not set is NULL. */
struct remote_options {
    char *public_url;          /* KILN_REMOTE without credentials. NULL if there is no remote. */
    struct kiln_error problem; /* If this has a class, a setting is wrong: use nothing below. */

    const struct transport *transport;
    char *address; /* The URL that libcurl gets. It has no credentials and no final '/'. */
    char *ca_file;
    char *cert_file; /* The client's certificate. It holds the key too if there is no `key_file`. */
    char *key_file;
    char *database; /* Only Redis has a database. */
    char *region;   /* Only S3 has a region, and it always has one. */

    /* These credentials must never appear in a message. */
    char *user;
    char *password;
    char *session_token;
    char *secret; /* Values are signed with this key. */

    bool read_only;
    int64_t timeout_ms;
    int64_t retry_ms;
    int64_t lease_ms;
};

/* Reads files, and loads libcurl if there is a remote. Call it before there are threads. */
void remote_options_load(struct remote_options *options);
void remote_options_clear(struct remote_options *options);

/* Returns whether connections to a usable remote are made with TLS. */
bool remote_options_use_tls(const struct remote_options *options);

/* Returns whether a remote is named and all its settings are valid. */
bool remote_options_are_usable(const struct remote_options *options);
