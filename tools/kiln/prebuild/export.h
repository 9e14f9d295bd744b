/* Writes a bundle from this client's cache, for `kiln export` and `kiln prebuild`. */
#pragma once

#include "client/base/base.h"

/* `keys` are hex, and name entries of the store or of any bundle that the client is served from.
 * Returns the new bundle's `path`, `entries` and `bytes`, which the caller releases. */
json_t *export_keys(const char *path, const json_t *keys, struct kiln_error *error);

/* Prints what export_keys() returned, for people. */
void export_print(const json_t *bundle);
