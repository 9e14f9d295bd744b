/* The remote tier: entries that machines share through a server. docs/fleet.md has its format.
 *
 * Thread-safe. Calls wait for the network unless they say otherwise, and none fails: a remote that
 * is down, slow or wrong only has nothing to give. */
#pragma once

#include "cache/entry/entry.h"
#include "cache/remote/options.h"

struct remote;

/* Returns at once, without connecting. The options must outlive the remote. */
struct remote *remote_open(const struct remote_options *options);

/* Sets the monotonic time after which no call reaches the server. Returns at once. */
void remote_give_up_at(struct remote *remote, int64_t deadline_ms);

/* Finishes the writes first. Release every lease before this. Accepts NULL. */
void remote_close(struct remote *remote);

/* Code for the CPU runs with all of its user's rights, so only a remote with a secret holds any. */
bool remote_shares_target(const struct remote *remote, const struct target *target);

/* Fetches the entry that the query's judge likes best, and sets `compile_ms` in it. The judge is
 * first shown the rows of an index, as entries that have no inputs and no code. */
void remote_search(struct remote *remote, struct query *query);

/* Adds the facts that an entry's `system` names. Fails if the remote lacks them. */
bool remote_system_facts(struct remote *remote, const struct digest *system,
                         struct string_map *facts);

/* A lease lets one machine compile a kernel while the others wait for its result. A background
 * thread renews each lease that is held, so a lease expires only when its holder is gone. Losing a
 * lease costs no more than a second compile.
 *
 * A claim says who holds a lease. It is all zeros if nobody does, or if the remote cannot tell. */
struct claim {
    struct lease *lease;  /* If this is set, the caller has won the lease and must release it. */
    bool taken;           /* Someone else holds the lease. */
    struct digest holder; /* That holder's random token. */
};

/* Tries to take the lease on `work`. A read-only machine never wins, but learns who did. */
struct claim lease_claim(struct remote *remote, const struct digest *work);

/* Finds out who holds the lease on `work`, without trying to take it. */
struct claim lease_inspect(struct remote *remote, const struct digest *work);

void lease_release(struct lease *lease); /* Accepts NULL. */

/* An entry to send to the remote, and a lease to release afterwards. Any pointer may be NULL. */
struct upload {
    struct entry *entry; /* An entry of a kind that machines do not share is skipped. */
    const struct string_map *system_facts;
    bool only_if_unlisted; /* Look first whether the remote has the entry already. */
    struct lease *lease;
};

/* Queues an upload and returns at once. It takes over the lease, and only borrows the rest. */
void remote_upload(struct remote *remote, const struct upload *upload);

/* Returns once every upload that began earlier has been written or lost. */
void remote_flush(struct remote *remote);

/* Tries the server even if it has just failed. remote_describe() then shows the outcome. */
void remote_probe(struct remote *remote);

/* Returns the `remote` field of `kiln stats` at once. The caller releases it. */
json_t *remote_describe(struct remote *remote);
