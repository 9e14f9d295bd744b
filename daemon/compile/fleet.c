#include "daemon/compile/fleet.h"

#include "cache/keys/facts.h"
#include "cache/keys/watch.h"
#include "client/base/clock.h"

enum {
    /*
     * One holder may die. If the next leaves nothing either, the work is of a kind that cannot be
     * shared, and waiting on would have the whole fleet do it one after another.
     */
    MAX_HOLDERS = 2,
    FRESH_MS = 200, /* A miss is believed for this long. */
};

void fleet_init(struct fleet *fleet, const struct server *server, struct task *task,
                const struct lookup *lookup, struct outcome *outcome)
{
    *fleet = (struct fleet){
        .remote = lookup->subject->tells_time ? NULL : server->remote,
        .cache = server->cache,
        .task = task,
        .lookup = lookup,
        .outcome = outcome,
        .systems = json_object(),
    };
    task->consults = fleet->remote || lookup->only_fetches;
}

static void upload(struct fleet *fleet, struct entry *entry, json_t *system_facts)
{
    if (fleet->remote)
        remote_upload(fleet->remote,
                      &(struct upload){entry, system_facts, .lease = fleet->claim.lease});
    fleet->claim.lease = NULL;
}

void fleet_clear(struct fleet *fleet)
{
    upload(fleet, NULL, NULL);
    json_decref(fleet->systems);
}

void fleet_publish(struct fleet *fleet, const struct findings *findings)
{
    upload(fleet, findings->complete ? fleet->outcome->entry : NULL, findings->system);
}

void fleet_offer(struct remote *remote, struct cache *cache, struct entry *entry)
{
    json_auto_t *facts = cache_system_facts(cache, &entry->system);
    remote_upload(remote, &(struct upload){entry, facts, .only_if_unlisted = true});
}

/* Lent, or NULL. Many entries share their system facts, so most are never fetched. */
static json_t *system_facts(struct fleet *fleet, const struct digest *system)
{
    struct digest_hex name = digest_to_hex(system);
    if (!json_object_get(fleet->systems, name.text)) {
        json_t *facts = cache_system_facts(fleet->cache, system);
        json_object_set_new(fleet->systems, name.text,
                            facts ? facts : remote_system_facts(fleet->remote, system));
    }
    return json_object_get(fleet->systems, name.text);
}

static bool system_holds(const struct entry *entry, void *context)
{
    struct fleet *fleet = context;
    struct toolchain *toolchain = fleet->lookup->toolchain;
    if (toolchain_system_holds(toolchain, &entry->system, watch_refresh()))
        return true;
    const json_t *facts = system_facts(fleet, &entry->system);
    return facts && !facts_find_change(facts, toolchain_layout(toolchain)->roots, FACTS_CHECK_ONCE);
}

static enum fit judge(const struct entry *entry, void *fleet)
{
    return lookup_judge_by(((struct fleet *)fleet)->lookup, entry, system_holds, fleet);
}

static bool fetch(struct fleet *fleet)
{
    if (!fleet->remote)
        return false;
    struct query query = lookup_query(fleet->lookup);
    query.judge = judge;
    query.context = fleet;
    remote_search(fleet->remote, &query);
    fleet->fetched_ms = clock_monotonic_ms();
    if (!query.best)
        return false;
    *fleet->outcome = (struct outcome){query.best, .tier = TIER_REMOTE, .shareable = true};
    const json_t *facts = system_facts(fleet, &query.best->system);
    if (facts)
        cache_put(fleet->cache, query.best, &(struct attachments){.system_facts = facts});
    return true;
}

/* What machines must agree in to be doing the same work, as far as is known beforehand. */
static struct digest name_work(const struct lookup *lookup)
{
    const struct unit *unit = lookup->subject->unit;
    struct digest toolchain = toolchain_digest(lookup->toolchain);
    json_auto_t *work =
        json_pack("[o, s, i, o]", digest_to_json(&lookup->subject->request), unit->target.id,
                  unit->code_object_version, digest_to_json(&toolchain));
    return digest_of_json(work);
}

static bool is_still_held(const struct fleet *fleet)
{
    struct digest work = name_work(fleet->lookup);
    struct claim now = lease_inspect(remote_leases(fleet->remote), &work);
    return now.taken && digest_equals(&now.holder, &fleet->claim.holder);
}

enum readiness fleet_consult(struct fleet *fleet)
{
    if (fleet->claim.taken && !fleet->task->impatient && is_still_held(fleet))
        return TASK_WAITS;
    return fetch(fleet) || fleet->lookup->only_fetches ? TASK_DONE : TASK_READY;
}

bool fleet_claim(struct fleet *fleet)
{
    if (!fleet->remote)
        return true;
    struct digest work = name_work(fleet->lookup);
    fleet->claim = lease_claim(remote_leases(fleet->remote), &work);
    if (fleet->claim.taken && !fleet->task->impatient && fleet->holders < MAX_HOLDERS) {
        fleet->holders++;
        fleet->task->consults = true;
        return false;
    }
    /* The last holder may have finished between the miss and the claim. */
    bool is_stale = fleet->claim.lease || clock_monotonic_ms() - fleet->fetched_ms > FRESH_MS;
    return !(is_stale && fetch(fleet));
}

bool fleet_rescue(struct fleet *fleet)
{
    return fleet->holders > 0 && fetch(fleet);
}
