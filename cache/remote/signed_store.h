/*
 * Values on the server, signed together with their names: one cannot be changed, or passed off as
 * another, without the secret. Thread-safe; calls wait for the network.
 */
#pragma once

#include "cache/keys/digest.h"
#include "cache/remote/connection_pool.h"

#include <stdatomic.h>

struct signed_store {
    const struct remote_options *options;
    struct connection_pool *pool;
    _Atomic int64_t refused;
};

struct value_name {
    char text[128];
};

/* `kind` is "index", "entry", "system" or "lease". */
struct value_name signed_store_name(const char *kind, const struct digest *digest);

/*
 * Returns whether the server answered. The caller frees the value, which is an intact blob, or has
 * no data if it is absent or was refused.
 */
bool signed_store_get(struct signed_store *store, struct value_name name, struct blob *value);

/* Takes the value over. */
bool signed_store_put(struct signed_store *store, struct value_name name, struct blob value);

/* Counts and logs a value that is not what its name says. */
void signed_store_refuse(struct signed_store *store, struct value_name name, const char *why);
