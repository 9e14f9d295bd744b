#include "daemon/request/descent.h"

#include "client/error.h"
#include "daemon/compile/fleet.h"
#include "daemon/request/ban.h"
#include "daemon/request/intake.h"
#include "daemon/request/shipped.h"

void descent_init(struct descent *descent, struct context *context, const struct wire_frame *frame)
{
    *descent = (struct descent){.context = context, .frame = frame};
}

void descent_clear(struct descent *descent)
{
    entry_unref(descent->outcome.entry);
    subject_unref(descent->subject);
    verdict_clear(&descent->verdict);
    spec_clear(&descent->spec);
}

void descent_accept(struct descent *descent, const struct outcome *outcome, bool joined)
{
    descent->has_outcome = true;
    descent->joined = joined;
    descent->outcome = *outcome;
    if (outcome->entry)
        entry_ref(outcome->entry);
    if (joined && outcome->tier == TIER_MISS)
        descent->outcome.tier = TIER_JOINED;
}

int64_t descent_wait_ms(const struct descent *descent)
{
    bool is_last_resort = descent->rung > 0 && descent->rung + 1 == descent->spec.ladder.count;
    return is_last_resort ? -1 : descent->spec.wait_ms;
}

void descent_explain_pending(struct kiln_error *error)
{
    error_set(error, KILN_PENDING, "it is still compiling; ask again later");
}

/* Returns the tier of the query's best entry. */
static enum tier search_locally(struct descent *descent, struct query *query)
{
    struct kiln_error problem = {0};
    cache_search(descent->context->cache, query);
    bool shipped = shipped_search(descent->context->shipped, &descent->lookup, query, &problem);
    if (problem.kind != KILN_CLASS_NONE) {
        verdict_suspect_bundle(&descent->verdict, &problem);
        descent->basis.holds = false; /* A machine's fault may pass with no change to the file. */
    }
    return shipped ? TIER_BUNDLE : TIER_HIT;
}

/* A rehearsal leaves the remote alone. */
static bool has_remote(const struct descent *descent)
{
    return descent->context->remote && !descent->on_rung;
}

/* Fills the outcome and returns true, unless the rung has to be fetched or compiled. */
static bool look_up(struct descent *descent, struct outcome *outcome)
{
    struct context *context = descent->context;
    struct unit *unit = descent->spec.ladder.rungs[descent->rung].unit;
    *outcome = (struct outcome){.tier = TIER_MISS};
    subject_unref(descent->subject);
    descent->subject = subject_new(unit, &outcome->error);
    if (!descent->subject)
        return true;
    if (ban_on_subject(context->cache, descent->subject, &outcome->error)) {
        outcome->tier = TIER_HIT;
        return true;
    }

    struct toolchain *toolchain =
        context_toolchain(context, unit->target.arch->vendor, &outcome->error);
    bool may_compile = toolchain && !context->frozen;
    descent->lookup =
        (struct lookup){descent->subject, toolchain, may_compile, descent->spec.timeout_ms,
                        .only_fetches = !may_compile || descent->spec.cached_only};
    struct query query = lookup_query(&descent->lookup);
    enum tier tier = search_locally(descent, &query);
    if (query.best)
        *outcome = (struct outcome){query.best, .tier = tier};
    else if (context->frozen)
        error_set(&outcome->error, KILN_FROZEN,
                  "it is not cached, and KILN_FROZEN forbids compiling; add it to the prebuild");
    else if (toolchain && descent->spec.cached_only)
        error_set(&outcome->error, KILN_FROZEN, "it is not cached");
    descent->refusal = outcome->error;
    return query.best || (descent->lookup.only_fetches && !has_remote(descent));
}

/* A second try gets a new worker, perhaps on another disk, and reads this request's own files. */
static bool deserves_second_try(struct descent *descent, const struct outcome *outcome)
{
    bool is_first_fault = outcome_failure(outcome) == KILN_IO_ERROR && !descent->met_fault;
    descent->met_fault = descent->met_fault || is_first_fault;
    return is_first_fault;
}

/* Another request's compile read that request's files, and perhaps before they were edited. */
static bool take_outcome(struct descent *descent, struct outcome *outcome)
{
    *outcome = descent->outcome;
    descent->outcome.entry = NULL;
    descent->has_outcome = false;
    if (!outcome->entry && outcome->error.kind == KILN_CLASS_NONE)
        *outcome = (struct outcome){.error = descent->refusal, .tier = TIER_MISS};
    bool applies =
        !descent->joined || !outcome->entry ||
        (outcome->shareable && lookup_judge(&descent->lookup, outcome->entry) != FIT_NONE);
    if (applies && !deserves_second_try(descent, outcome))
        return true;
    entry_unref(outcome->entry);
    return false;
}

static void check_entry(struct descent *descent, struct outcome *outcome)
{
    const struct entry *entry = outcome->entry;
    bool has_files = entry && json_object_size(entry->files) > 0;
    bool is_foreign = has_files && !intake_allows_paths(descent->context, &outcome->error);
    if (is_foreign || (entry && ban_on_entry(descent->context->cache, entry, &outcome->error))) {
        entry_unref(outcome->entry);
        entry = outcome->entry = NULL;
    }
    if (entry && outcome->tier != TIER_MISS && !descent->on_rung)
        cache_note_use(descent->context->cache, &entry->key);
    if (!entry || has_files || entry->expires_ms != 0)
        descent->basis.holds = false;
    else
        memo_basis_add_key(&descent->basis, &entry->key);
}

/* A prebuild fills the remote even with what it need not compile. */
static void offer_hit(struct descent *descent, const struct outcome *outcome)
{
    struct context *context = descent->context;
    if (!has_remote(descent) || !descent->spec.background || !outcome->entry ||
        outcome->tier != TIER_HIT)
        return;
    fleet_offer(context->remote, context->cache, outcome->entry);
    descent->basis.holds = false;
}

/* Returns whether there is a lower rung to try. */
static bool step_down(struct descent *descent, enum kiln_class failure)
{
    size_t last = descent->spec.ladder.count - 1;
    if (!failure_class(failure)->falls_back || descent->rung == last)
        return false;
    descent->rung = failure == KILN_PENDING ? last : descent->rung + 1;
    return true;
}

static struct reply *conclude(struct descent *descent)
{
    struct kiln_error problem;
    if (!disk_is_well(cache_disk(descent->context->cache), &problem)) {
        error_prefix(&problem, "kernels are not being stored");
        verdict_add_notice(&descent->verdict, &problem);
        descent->basis.holds = false;
    }
    return verdict_reply(&descent->verdict);
}

struct reply *descent_advance(struct descent *descent)
{
    struct kiln_error error;
    if (!descent->has_spec && !intake_read_spec(descent, &error))
        return verdict_refusal(&error);
    if (descent->spec.target.arch->vendor == VENDOR_CPU)
        return verdict_for_cpu(&descent->verdict);
    for (;;) {
        struct outcome outcome;
        bool settled = descent->has_outcome && take_outcome(descent, &outcome);
        if (!settled && !look_up(descent, &outcome))
            return NULL;
        check_entry(descent, &outcome);
        offer_hit(descent, &outcome);
        enum kiln_class failure =
            verdict_add_rung(&descent->verdict, descent->rung, descent->subject, &outcome);
        if (descent->on_rung)
            descent->on_rung(descent, &outcome, failure);
        entry_unref(outcome.entry);
        if (!step_down(descent, failure))
            return conclude(descent);
    }
}
