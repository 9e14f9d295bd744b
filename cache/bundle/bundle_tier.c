/* The bundle tier that bundle.h declares. */
#include "cache/bundle/bundle.h"
#include "cache/keys/watch.h"

#include <pthread.h>

enum { MAX_OFFERED = 64 };

struct bundle_tier {
    char *path;
    bool is_optional;
    pthread_mutex_t lock; /* Guards what follows, which is all about the file that has `stamp`. */
    struct stamp stamp;
    bool settled;       /* The stamp was old enough that any later write changes it. */
    struct sql *bundle; /* NULL if it cannot be opened. */
    bool verified;
    struct kiln_error problem;
};

struct bundle_tier *bundle_tier_new(const char *path, bool is_optional)
{
    struct bundle_tier *tier = must_alloc(sizeof *tier);
    *tier = (struct bundle_tier){must_copy(path), is_optional, .lock = PTHREAD_MUTEX_INITIALIZER};
    return tier;
}

void bundle_tier_free(struct bundle_tier *tier)
{
    sql_close(tier->bundle);
    free(tier->path);
    free(tier);
}

static void note_problem(struct bundle_tier *tier, const struct kiln_error *problem)
{
    if (!text_equals(problem->message, tier->problem.message))
        log_line("%s", problem->message);
    tier->problem = *problem;
}

/* Takes the lock, and opens the bundle again if its file has changed. SQLite would not notice that
 * by itself, because all bundles have the same change counter. */
static void begin_use(struct bundle_tier *tier)
{
    struct stamp stamp = watch_path(tier->path);
    pthread_mutex_lock(&tier->lock);
    if (tier->bundle && tier->settled && stamp_equals(&stamp, &tier->stamp))
        return;
    struct kiln_error problem;
    sql_close(tier->bundle);
    tier->stamp = stamp;
    tier->settled = stamp_unsettled_ms(&stamp) == 0;
    tier->verified = false;
    tier->bundle = bundle_open(tier->path, &problem);
    if (tier->bundle || (tier->is_optional && stamp.kind == STAMP_ABSENT))
        tier->problem = (struct kiln_error){0};
    else
        note_problem(tier, &problem);
}

/* Releases the lock. A read that failed is just a miss; bundle_tier_verify() finds out why. */
static bool end_use(struct bundle_tier *tier, struct kiln_error *problem)
{
    if (tier->bundle)
        sql_check(tier->bundle, NULL);
    bool well = tier->problem.kind == KILN_CLASS_NONE;
    if (problem && !well)
        *problem = tier->problem;
    pthread_mutex_unlock(&tier->lock);
    return well;
}

/* A query's judge reads the user's files, so entries are gathered first and judged unlocked. */
struct candidates {
    struct entry *entries[MAX_OFFERED];
    size_t count;
};

static enum fit collect(const struct entry *entry, void *context)
{
    struct candidates *candidates = context;
    if (candidates->count < MAX_OFFERED)
        candidates->entries[candidates->count++] = entry_ref((struct entry *)entry);
    return FIT_NONE;
}

/* A fingerprint is the same with and without -arch=sm_80. In the cuda dialect that option makes no
 * difference, but in the hip dialect it is what defines __CUDA_ARCH__. */
static bool cuda_arch_agrees(const struct entry *entry, const json_t *inputs)
{
    return !text_equals(entry->report.dialect, "hip") ||
           json_get_boolean(entry->inputs, "default_cuda_arch") ==
               json_get_boolean(inputs, "default_cuda_arch");
}

static void collect_any_release(struct sql *bundle, const json_t *inputs,
                                const struct target *target, struct candidates *candidates)
{
    struct digest kernel = fingerprints_of_request(inputs, NULL, target).of[FINGERPRINT_KERNEL];
    sqlite3_stmt *rows =
        sql_query(bundle, "SELECT key FROM entries WHERE kernel = ? ORDER BY arch = ? DESC, id",
                  "dt", &kernel, target->id);
    while (sql_next(bundle, rows)) {
        struct digest key = sql_column_digest(rows, 0);
        AUTO_ENTRY *entry = store_get(bundle, &key);
        /* The column is only an index, and a fingerprint may leave out options that matter. */
        if (entry && !entry->labels.family && cuda_arch_agrees(entry, inputs) &&
            inputs_agree_but_for_release(entry->inputs, inputs))
            collect(entry, candidates);
    }
}

/* This spares unpacking most of a family's entries. `settings` is as entry_settings() writes it. */
static bool may_have_params(const char *settings, const json_t *params)
{
    AUTO_FREE char *words = must_copy(settings ? settings : "");
    for (char *rest = words; rest;) {
        char *value = strsep(&rest, " ");
        const json_t *wanted = json_object_get(params, strsep(&value, "="));
        AUTO_FREE char *literal = json_dumps(wanted, JSON_ENCODE_ANY);
        if (wanted &&
            !text_equals(value, json_is_string(wanted) ? json_string_value(wanted) : literal))
            return false;
    }
    return true;
}

static void collect_family(struct sql *bundle, const struct family_search *family,
                           const struct target *target, struct candidates *candidates)
{
    sqlite3_stmt *rows =
        sql_query(bundle,
                  "SELECT key, settings FROM entries WHERE family = ? AND variant = ?"
                  " AND instr(arch, ?) = 1 ORDER BY arch = ? DESC, id",
                  "tttt", family->name, family->variant, target->arch->name, target->id);
    while (sql_next(bundle, rows)) {
        struct digest key = sql_column_digest(rows, 0);
        bool is_likely = may_have_params(sql_column_text(rows, 1), family->params);
        AUTO_ENTRY *entry = is_likely ? store_get(bundle, &key) : NULL;
        if (entry && text_equals(entry->labels.family, family->name) &&
            text_equals(entry->labels.variant, family->variant) &&
            family->accepts(entry, family->context))
            collect(entry, candidates);
    }
}

void bundle_tier_search(struct bundle_tier *tier, struct query *query, const json_t *inputs,
                        const struct family_search *family, struct kiln_error *problem)
{
    struct candidates candidates = {0};
    struct query all = {query->request, query->target, .judge = collect, .context = &candidates};
    begin_use(tier);
    if (tier->bundle && inputs && family->name)
        collect_family(tier->bundle, family, query->target, &candidates);
    else if (tier->bundle && inputs)
        collect_any_release(tier->bundle, inputs, query->target, &candidates);
    else if (tier->bundle)
        store_search(tier->bundle, &all);
    end_use(tier, problem);

    /* Another release's entry has another digest for the same request. */
    for (size_t i = 0; i < candidates.count; i++) {
        query->request = candidates.entries[i]->request;
        query_offer(query, candidates.entries[i]);
    }
    query->request = all.request;
}

/* The bundle is read on a connection of its own, so that hits are served meanwhile. */
bool bundle_tier_verify(struct bundle_tier *tier, struct kiln_error *problem)
{
    begin_use(tier);
    struct stamp stamp = tier->stamp;
    bool due = tier->bundle && !tier->verified;
    tier->verified = true;
    bool well = end_use(tier, problem);
    if (!due)
        return well;

    struct sql *bundle = bundle_open(tier->path, problem);
    well = bundle && bundle_verify(bundle, problem);
    sql_close(bundle);
    begin_use(tier);
    if (!well && stamp_equals(&stamp, &tier->stamp))
        note_problem(tier, problem);
    return end_use(tier, problem);
}

bool bundle_tier_system_facts(struct bundle_tier *tier, const struct digest *system,
                              struct string_map *facts)
{
    pthread_mutex_lock(&tier->lock);
    bool found = tier->bundle && store_get_system_facts(tier->bundle, system, facts);
    end_use(tier, NULL);
    return found;
}
