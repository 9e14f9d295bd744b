/* What the commands that inspect a cache share. All of this belongs to the main thread. */
#pragma once

#include "cache/bundle/readers.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/cli/format.h"
#include "tools/kiln/cli/table.h"

/* One option of a command. Exactly one of the three pointers says where the option goes. */
struct flag {
    const char *name; /* NULL ends a table. */
    const char **value;
    struct strings *values; /* This is for an option that may be repeated. */
    bool *is_given;         /* This is for an option that takes no value. */
    char letter;            /* The option's short form, or 0. */
};

/* Parses these options and --json, and leaves optind at the first operand. Mistakes exit with 2. */
void inspect_parse(int argc, char **argv, const struct flag *flags);

/* These exit with 2 unless the options are followed by nothing, or by exactly one key. */
void inspect_no_operands(int argc, char **argv);
const char *inspect_key_operand(int argc, char **argv);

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
