/* What the commands that inspect a cache share. All of this belongs to the main thread. */
#pragma once

#include "cache/bundle/readers.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/cli/format.h"
#include "tools/kiln/cli/table.h"

/* Returns the one operand, which is a key. Any other number of them ends the program. */
const char *inspect_key_operand(char **operands);

const char *inspect_cache_folder(void);

/* Adds one reader: the bundle, or the cache's store if `bundle` is NULL. */
bool inspect_open_one(struct readers *readers, const char *bundle, struct kiln_error *error);

/* Adds the bundle, or for NULL, the store and all bundles that this client is served from. */
bool inspect_open_all(struct readers *readers, const char *bundle, struct kiln_error *error);

/* Returns a command about one key, to send to the daemon. `bundle` may be NULL. */
json_t *inspect_new_request(const char *command, const char *key, const char *bundle);

/* Prints a result, as JSON if that is wanted, or else the error for NULL. Returns the exit code. */
int inspect_print(const json_t *result, void (*print)(const json_t *result),
                  const struct kiln_error *error);

/* Sends a command to the daemon, and prints its answer as inspect_print() does. */
int inspect_ask(const json_t *request, void (*print)(const json_t *answer));
