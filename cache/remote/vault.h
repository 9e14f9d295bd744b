/*
 * Values on the server, signed together with their names: one cannot be changed, or passed off as
 * another, without the secret. Thread-safe; calls wait for the network.
 */
#ifndef KILN_CACHE_REMOTE_VAULT_H
#define KILN_CACHE_REMOTE_VAULT_H

#include "cache/keys/digest.h"
#include "cache/remote/line.h"

#include <stdatomic.h>

struct vault {
    const struct remote_options *options;
    struct line *line;
    _Atomic int64_t refused;
};

struct value_name {
    char text[128];
};

/* `kind` is "index", "entry", "system" or "lease". */
struct value_name vault_name(const char *kind, const struct digest *digest);

/*
 * Returns whether the server answered. The caller frees the value, which is an intact blob, or has
 * no data if it is absent or was refused.
 */
bool vault_get(struct vault *vault, struct value_name name, struct blob *value);

/* Takes the value over. */
bool vault_put(struct vault *vault, struct value_name name, struct blob value);

/* Counts and logs a value that is not what its name says. */
void vault_refuse(struct vault *vault, struct value_name name, const char *why);

#endif
