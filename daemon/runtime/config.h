/* The daemon's own settings, from its command line and environment. They never change. */
#pragma once

#include "cache/remote/options.h"
#include "client/protocol/block_files.h"
#include "client/protocol/secret_id.h"

struct config {
    char *cache_folder;
    char *socket;
    struct block_files block_files;
    int64_t max_bytes;
    int64_t workers;
    int64_t worker_bytes; /* The most memory that one compile may hold. */
    int64_t idle_seconds; /* How long the daemon stays without requests; 0 is for ever. */
    bool use_pch;
    struct remote_options remote;
    struct secret_id secret_id;
    struct secret_id secret_file_id; /* What a client sends that cannot read the daemon's file. */
    char *s3_server;                 /* See hello_s3_server(). */
    pid_t starter;                   /* The process that started this daemon. */
    bool background;                 /* A client started this daemon, and would start another. */
};

/* `folder` and `socket` may be NULL. Clear the config whether this works or not. */
bool config_load(struct config *config, const char *folder, const char *socket, bool background,
                 struct kiln_error *error);
void config_clear(struct config *config);

/* How much of the machine this process may use, a container's limits included. */
struct machine {
    int64_t cores;
    int64_t memory_bytes;
};

/* Control groups are read from /proc and /sys below `root`, which is empty for the real ones. */
struct machine machine_measure(const char *root);
