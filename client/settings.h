/* What the environment asks of Kiln, read once. It never changes, so threads may share it. */
#ifndef KILN_CLIENT_SETTINGS_H
#define KILN_CLIENT_SETTINGS_H

#include "client/kiln.h"

#include <jansson.h>

struct settings {
    json_t *overrides; /* Variable to text. A daemon that this client starts gets them too. */
    char *cache_folder;
    const char *network_file_system; /* If that folder stands in for one on such. */
    char *socket;
    bool autostart;
    char *hello; /* The JSON that opens each connection. */
};

/* `overrides` is as for kiln_client_open(). On failure there is nothing to clear. */
bool settings_load(struct settings *settings, const char *overrides, struct kiln_error *error);
void settings_clear(struct settings *settings);

/* Names this process's view of the file system: where two differ, so may a path's meaning. */
json_t *settings_file_view(void);

/* The same for one folder: it is equal where a path leads to the very same one. */
json_t *settings_folder_id(const char *path);

#endif
