#include "daemon/compile/fleet.h"

#include "client/base/clock.h"

enum {
    /* One peer may die. If the next leaves nothing either, the work is of a kind that cannot be
     * shared, and to wait on would have the whole fleet do it one after another. */
    MAX_PEERS_AWAITED = 2,
    MISS_IS_FRESH_MS = 200, /* The remote is not asked again this soon after a miss. */
};

static bool fetch(struct fleet *fleet)
{
    struct found found = tiers_search(fleet->tiers, &fleet->miss->lookup, REACH_REMOTE_ONLY);
    fleet->fetched_ms = clock_monotonic_ms();
    if (found.entry)
        *fleet->outcome =
            (struct outcome){found.entry, .origin = found.origin, .is_shareable = true};
    return found.entry != NULL;
}

/* Names the work by all that machines must agree in, as far as that is known beforehand. */
static struct digest name_work(const struct miss *miss)
{
    const struct lookup *lookup = &miss->lookup;
    struct digest toolchain = toolchain_digest(miss->toolchain);
    json_auto_t *work =
        json_pack("[o, s, i, o]", digest_to_json(&lookup->request), lookup->target->id,
                  lookup->code_object_version, digest_to_json(&toolchain));
    return digest_of_json(work);
}

static bool peer_is_at_work(const struct fleet *fleet)
{
    struct digest work = name_work(fleet->miss);
    struct claim now = lease_inspect(remote_leases(fleet->tiers->remote), &work);
    return now.taken && digest_equals(&now.holder, &fleet->claim.holder);
}

enum task_need fleet_ask(struct fleet *fleet, bool is_impatient)
{
    if (fleet->claim.taken && !is_impatient && peer_is_at_work(fleet))
        return TASK_NEEDS_PEER;
    return fetch(fleet) || fleet->miss->only_fetches ? TASK_DONE : TASK_NEEDS_WORKER;
}

enum task_need fleet_claim(struct fleet *fleet, bool is_impatient)
{
    if (!fleet->tiers->remote)
        return TASK_NEEDS_COMPILER;
    struct digest work = name_work(fleet->miss);
    fleet->claim = lease_claim(remote_leases(fleet->tiers->remote), &work);
    if (fleet->claim.taken && !is_impatient && fleet->peers_awaited < MAX_PEERS_AWAITED) {
        fleet->peers_awaited++;
        return TASK_NEEDS_PEER;
    }
    /* The last holder of the lease may have finished between the miss and the claim. */
    bool may_be_there =
        fleet->claim.lease || clock_monotonic_ms() - fleet->fetched_ms > MISS_IS_FRESH_MS;
    return may_be_there && fetch(fleet) ? TASK_DONE : TASK_NEEDS_COMPILER;
}

bool fleet_fetch_late(struct fleet *fleet)
{
    return fleet->peers_awaited > 0 && fetch(fleet);
}

void fleet_publish(struct fleet *fleet, struct entry *entry, const struct string_map *system_facts)
{
    if (fleet->tiers->remote)
        remote_upload(fleet->tiers->remote,
                      &(struct upload){entry, system_facts, .lease = fleet->claim.lease});
    fleet->claim.lease = NULL;
}
