/* The daemon's own settings, from its command line and environment. They never change. */
#pragma once

#include "cache/remote/options.h"
#include "client/kiln.h"

#include <stdint.h>

struct config {
    char *cache_folder;
    char *socket;
    int64_t max_bytes;
    int64_t workers;
    int64_t worker_bytes; /* The most memory that one compile may hold. */
    int64_t idle_seconds; /* 0 for never. */
    bool use_pch;
    struct remote_options remote;
    bool background; /* A client started it, and would start another. */
};

/* `folder` and `socket` may be NULL. Clear the config whether this works or not. */
bool config_load(struct config *config, const char *folder, const char *socket, bool background,
                 struct kiln_error *error);
void config_clear(struct config *config);
