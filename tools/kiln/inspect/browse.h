/* What the commands that look into a cache share. */
#ifndef KILN_TOOLS_BROWSE_H
#define KILN_TOOLS_BROWSE_H

#include "cache/block/blocks.h"
#include "cache/bundle/shelves.h"
#include "tools/kiln/command.h"

const char *browse_cache_folder(void);

/* These open `bundle`, unless it is NULL. The caller clears the shelves in any case. */
bool browse_open_one(struct shelves *shelves, const char *bundle, struct kiln_error *error);
bool browse_open_all(struct shelves *shelves, const char *bundle, struct kiln_error *error);

/* The cache's list, as blocks_read() gives it. */
json_t *browse_blocks(struct kiln_error *error);

/* The one operand after the options. Anything else ends the program with exit code 2. */
const char *browse_key_operand(int argc, char **argv);

/* A path as the daemon needs it. The caller releases it. */
json_t *browse_path(const char *path);

/* Sends a command to the daemon, prints its answer or JSON, and returns the exit code. */
int browse_ask(const json_t *request, void (*print)(const json_t *answer));

#endif
