/*
 * The entries that were shipped to a client: its KILN_BUNDLES in order, then the built-in
 * references. Thread-safe; calls block unless they say otherwise.
 */
#ifndef KILN_DAEMON_SHIPPED_H
#define KILN_DAEMON_SHIPPED_H

#include "daemon/compile/lookup.h"

struct shipped;

/* `paths` is a list of text, or NULL. These two never block. */
struct shipped *shipped_new(const json_t *paths);
void shipped_free(struct shipped *shipped);

/*
 * Goes on with the query that `lookup` made, and returns whether its best entry is now a bundle's.
 * `problem` gets a class if one of the bundles is missing, damaged or too new.
 */
bool shipped_search(struct shipped *shipped, const struct lookup *lookup, struct query *query,
                    struct kiln_error *problem);

/* Reads every bundle whole, and adds a reason to the list for each that is not sound. */
void shipped_verify(struct shipped *shipped, json_t *problems);

#endif
