#include "daemon/compile/lookup.h"

#include "cache/keys/facts.h"
#include "cache/keys/watch.h"
#include "client/base/fields.h"

static bool is_loadable(const struct entry *entry, const struct unit *unit)
{
    return unit->code_object_version == 0 ||
           json_get_integer(entry->report, "code_object_version") <= unit->code_object_version;
}

static bool is_of_toolchain(const struct entry *entry, struct toolchain *toolchain)
{
    struct digest digest = toolchain_digest(toolchain);
    return digest_equals(&entry->toolchain, &digest);
}

enum fit lookup_judge_by(const struct lookup *lookup, const struct entry *entry,
                         bool (*system_holds)(const struct entry *, void *), void *context)
{
    bool deserves_longer = entry->timeout_ms > 0 && lookup->timeout_ms > entry->timeout_ms;
    if (deserves_longer || !is_loadable(entry, lookup->subject->unit))
        return FIT_NONE;
    bool own = lookup->toolchain && is_of_toolchain(entry, lookup->toolchain) &&
               system_holds(entry, context);
    /* The drop-in promises the object of the toolchain that its caller has. */
    bool is_particular = lookup->toolchain && lookup->subject->unit->prelude == PRELUDE_VERBATIM;
    if (!own && (lookup->may_compile || is_particular))
        return FIT_NONE;
    if (facts_find_change(entry->files, lookup->subject->roots, FACTS_CHECK_ONCE))
        return FIT_NONE;
    if (entry->failure)
        return lookup->may_compile ? FIT_GOOD : FIT_LAST_RESORT;
    return own || !lookup->toolchain ? FIT_GOOD : FIT_FAIR;
}

static bool stored_system_holds(const struct entry *entry, void *toolchain)
{
    return toolchain_system_holds(toolchain, &entry->system, watch_refresh());
}

enum fit lookup_judge(const struct lookup *lookup, const struct entry *entry)
{
    return lookup_judge_by(lookup, entry, stored_system_holds, lookup->toolchain);
}

static enum fit judge(const struct entry *entry, void *lookup)
{
    return lookup_judge(lookup, entry);
}

struct query lookup_query(const struct lookup *lookup)
{
    return (struct query){
        .request = lookup->subject->request,
        .target = &lookup->subject->unit->target,
        .judge = judge,
        .context = (void *)lookup,
    };
}
