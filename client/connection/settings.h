/* A client's settings. They are read once from the environment, so threads may share them. */
#pragma once

#include "client/protocol/block_files.h"

/* A pattern for the NAME=VALUE of each variable that tells one remote from another. */
#define SETTINGS_OF_REMOTE "@(KILN_REMOTE|AWS_ENDPOINT_URL|AWS_REGION|AWS_DEFAULT_REGION)*"

struct settings {
    /* The object given to kiln_client_open(), and the remote's variables. A new daemon gets it. */
    json_t *overrides;
    char *cache_folder;
    const char *network_file_system; /* Such as "NFS", if KILN_DIR is there and so is not used. */
    struct block_files block_files;
    char *socket;
    bool autostart;
    int64_t stall_seconds; /* How long a daemon that owes a reply may stay silent. */
    char *hello;           /* The JSON that opens each connection. */
};

/* `overrides` is as for kiln_client_open(). On failure there is nothing to clear. */
bool settings_load(struct settings *settings, const char *overrides, struct kiln_error *error);
void settings_clear(struct settings *settings);

/* Returns a variable's override or else its value. Returns NULL if that is unset or empty. */
const char *settings_get(const struct settings *settings, const char *name);

/* Sets `hello` from the other members and the environment. Only settings_load() calls it. */
bool settings_write_hello(struct settings *settings, struct kiln_error *error);

/* Returns the hello for a new connection, which the caller frees, or NULL if memory runs out. It
 * differs from `hello` once the secret in a file has been replaced. */
char *settings_current_hello(const struct settings *settings);
