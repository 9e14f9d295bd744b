/* Writes a bundle for `kiln export` and `kiln prebuild`. */
#pragma once

#include "cache/bundle/bundle.h"

/* Returns the new bundle's `path`, `entries`, `sources` and `bytes`, which the caller releases. A
 * failure ends the program. */
json_t *export_keys(const char *path, struct key_list *keys, const struct readers *sources,
                    bool with_source);

/* Prints what export_keys() returned, for people. */
void export_print(const json_t *bundle);

/* Returns the id of this client's KILN_REMOTE_SECRET. As the `secret` of export_keys()'s sources,
 * it keeps out entries that were fetched without that secret. */
struct secret_id export_find_secret(void);
