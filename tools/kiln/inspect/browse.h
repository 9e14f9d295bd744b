/* What the commands that look into a cache share. */
#pragma once

#include "cache/block/blocks.h"
#include "cache/bundle/readers.h"
#include "tools/kiln/cli/command.h"

const char *browse_cache_folder(void);

/* These open `bundle`, unless it is NULL. The caller clears the readers in any case. */
bool browse_open_one(struct readers *readers, const char *bundle, struct kiln_error *error);
bool browse_open_all(struct readers *readers, const char *bundle, struct kiln_error *error);

/* The cache's list, as blocks_read() gives it. */
json_t *browse_blocks(struct kiln_error *error);

/* The one operand after the options. Anything else ends the program with exit code 2. */
const char *browse_key_operand(int argc, char **argv);

/* A path as the daemon needs it. The caller releases it. */
json_t *browse_path(const char *path);

/* Sends a command to the daemon, prints its answer or JSON, and returns the exit code. */
int browse_ask(const json_t *request, void (*print)(const json_t *answer));
