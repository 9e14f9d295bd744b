/* Uploads whose outcome someone waits to hear, as a prebuild does. entries.c implements them. */
#pragma once

#include "cache/remote/remote.h"

/* Has the server tried again even if it failed a moment ago. Returns at once. */
void remote_forget_failures(struct remote *remote);

/* Queues a check that the server gives this entry out, and an upload if it does not. If that fails,
 * the entry's key is mapped to the reason in the object `refusals`. Until remote_flush() returns,
 * the caller must leave that object alone. */
void remote_deliver(struct remote *remote, struct entry *entry,
                    const struct string_map *system_facts, json_t *refusals);
