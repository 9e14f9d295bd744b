/* A client's settings. They are read once from the environment, so threads may share them. */
#pragma once

#include "client/base/base.h"

struct settings {
    json_t *overrides; /* The object given to kiln_client_open(). A new daemon gets it too. */
    char *cache_folder;
    const char *network_file_system; /* Such as "NFS", if KILN_DIR is there and so is not used. */
    char *socket;
    bool autostart;
    int64_t stall_seconds; /* How long a daemon that owes a reply may stay silent. */
    char *hello;           /* The JSON that opens each connection. */
};

/* `overrides` is as for kiln_client_open(). On failure there is nothing to clear. */
bool settings_load(struct settings *settings, const char *overrides, struct kiln_error *error);
void settings_clear(struct settings *settings);
