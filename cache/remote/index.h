/*
 * The list of one request's entries for one processor, the newest first. A row says enough to judge
 * an entry without fetching it, but is only a hint. Calls wait for the network.
 */
#pragma once

#include "cache/entry/entry.h"
#include "cache/remote/signed_store.h"

/*
 * An array, empty if there is no index; NULL if the server did not answer. The caller releases it.
 */
json_t *index_read(struct signed_store *store, const struct digest *request,
                   const struct target *target);

bool index_lists(const json_t *rows, const struct entry *entry);

/* Of two machines that add to one index within a round trip, one may lose its row. */
bool index_add(struct signed_store *store, const struct entry *entry);

/* A row as an entry with no inputs and no code, or NULL if it makes no sense. Never blocks. */
struct entry *index_outline(const json_t *row, const struct digest *request);
