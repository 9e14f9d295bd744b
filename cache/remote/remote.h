/*
 * The remote tier: entries that machines share through a server. docs/fleet.md has its format.
 *
 * Thread-safe. Calls wait for the network unless they say otherwise, and none fails: a remote that
 * is down, slow or wrong only has nothing to give.
 */
#pragma once

#include "cache/entry/entry.h"
#include "cache/remote/lease.h"

struct remote;

/* Never waits for the network. The options must outlast it. */
struct remote *remote_open(const struct remote_options *options);

/* From this monotonic time on, no call reaches the server. Never blocks. */
void remote_give_up_at(struct remote *remote, int64_t deadline_ms);

/* Finishes the writes first. Accepts NULL. */
void remote_close(struct remote *remote);

/*
 * Fetches the entry that the query's judge likes best, and sets `compile_ms` in it. The judge is
 * first shown outlines, which have all of the second step of the key but no inputs and no code.
 */
void remote_search(struct remote *remote, struct query *query);

/* Adds the facts that an entry's `system` names. Fails if the remote lacks them. */
bool remote_system_facts(struct remote *remote, const struct digest *system,
                         struct string_map *facts);

/* What is to be written. Any member may be NULL. */
struct upload {
    struct entry *entry; /* Passed over if it is not of a kind that machines share. */
    const struct string_map *system_facts;
    bool only_if_unlisted; /* The remote is likely to have it already. */
    struct lease *lease;   /* Given up once the entry is there. */
};

/* Writes in the background. It takes the lease over, and references to the rest. Never blocks. */
void remote_upload(struct remote *remote, const struct upload *upload);

/* Returns once every upload that began earlier has been written or lost. */
void remote_flush(struct remote *remote);

/* Never blocks. */
struct leases *remote_leases(const struct remote *remote);

/* Asks the server, even one that is being left alone. The outcome shows in the description. */
void remote_probe(struct remote *remote);

/* Its state and counters, as `kiln stats` shows them. The caller releases it. Never blocks. */
json_t *remote_describe(struct remote *remote);
