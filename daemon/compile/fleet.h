/* One compile's dealings with other machines, so that a fleet compiles each kernel once. The
 * compile takes another machine's entry, waits for the machine that holds the lease on the work, or
 * takes that lease itself. It belongs to one thread at a time, and calls wait for the network. */
#pragma once

#include "daemon/compile/compile.h"

/* Set the first three members, which must outlast it, and leave the rest as zeros. */
struct fleet {
    const struct tiers *tiers; /* Their remote is NULL if the work is this machine's alone. */
    const struct miss *miss;
    struct outcome *outcome; /* Gets the entry that another machine made. */

    struct claim claim;
    int peers_awaited;
    int64_t fetched_ms;
};

/* Looks for the entry, unless the peer that is being waited for is still at work. */
enum task_need fleet_ask(struct fleet *fleet, bool is_impatient);

/* Tries to take the lease, and returns TASK_NEEDS_COMPILER if this machine is to compile. Call it
 * with a worker at hand, so that no machine holds more leases than it can work on. */
enum task_need fleet_claim(struct fleet *fleet, bool is_impatient);

/* For a compile whose time is up: looks whether a peer that it gave up on has finished since. */
bool fleet_fetch_late(struct fleet *fleet);

/* Uploads an entry, which may be NULL, and gives up the lease. It never waits. */
void fleet_publish(struct fleet *fleet, struct entry *entry, const struct string_map *system_facts);
