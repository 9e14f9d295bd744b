/* What the commands that inspect a cache share. All of this belongs to the main thread, and
 * a function that takes no `error` ends the program when it fails. */
#pragma once

#include "cache/bundle/readers.h"
#include "tools/kiln/cli/command.h"

/* Returns the one operand, which is a key. */
const char *inspect_key_operand(char **operands);

/* Returns the distinct canonical ids in all the lists that were given for --arch. */
struct strings inspect_parse_targets(const struct strings *lists);

/* Parses an option's value, such as "90s", "15m", "7 days" or "2w", into milliseconds. */
int64_t inspect_parse_age(const char *option, const char *text);

/* Asking this never starts a daemon. */
bool inspect_daemon_runs(void);

/* With KILN_SOCKET and no KILN_DIR, this is whichever cache the daemon at that socket serves. */
const char *inspect_cache_folder(void);

/* Both read this client's blocks, which the caller releases. */
struct block_list *inspect_try_load_blocks(struct kiln_error *error);
struct block_list *inspect_load_blocks(void);

/* Adds one reader: the bundle, or the cache's store if `bundle` is NULL. */
bool inspect_open_one(struct readers *readers, const char *bundle, struct kiln_error *error);

/* Opens the bundle, or for NULL, the store and all bundles that this client is served from. */
struct readers inspect_open_all(const char *bundle);

/* Returns a command about one key, to send to the daemon. `bundle` may be NULL. */
json_t *inspect_new_request(const char *command, const char *key, const char *bundle);
