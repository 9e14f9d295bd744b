/* What the environment asks of Kiln, read once. It never changes, so threads may share it. */
#pragma once

#include "client/kiln.h"

#include <jansson.h>
#include <stdint.h>

struct settings {
    json_t *overrides; /* Variable to text. A daemon that this client starts gets them too. */
    char *cache_folder;
    const char *network_file_system; /* If that folder stands in for one on such. */
    char *socket;
    bool autostart;
    int64_t stall_seconds; /* How long a daemon that owes a reply may stay silent. */
    char *hello;           /* The JSON that opens each connection. */
};

/* `overrides` is as for kiln_client_open(). On failure there is nothing to clear. */
bool settings_load(struct settings *settings, const char *overrides, struct kiln_error *error);
void settings_clear(struct settings *settings);
