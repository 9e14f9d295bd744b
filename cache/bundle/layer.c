#include "cache/bundle/layer.h"

#include "cache/bundle/bundle.h"
#include "cache/keys/facts.h"
#include "cache/keys/watch.h"
#include "cache/store/store.h"
#include "client/base/fields.h"
#include "client/base/log.h"
#include "client/base/memory.h"
#include "client/base/text.h"

#include "cache/block/marks.h"
#include <pthread.h>

enum {
    MAX_OFFERED = 64
};

struct layer {
    char *path;
    pthread_mutex_t lock; /* Guards what follows, which is all about the file that has `stamp`. */
    struct stamp stamp;
    bool settled;
    struct sql *bundle; /* NULL if it cannot be opened. */
    bool verified;
    struct kiln_error problem;
    json_t *agreements; /* From a `system` that agrees to the generation in which it did. */
};

struct layer *layer_new(const char *path)
{
    struct layer *layer = must_alloc(sizeof *layer);
    layer->path = must_copy(path);
    layer->agreements = json_object();
    pthread_mutex_init(&layer->lock, NULL);
    return layer;
}

void layer_free(struct layer *layer)
{
    sql_close(layer->bundle);
    json_decref(layer->agreements);
    pthread_mutex_destroy(&layer->lock);
    free(layer->path);
    free(layer);
}

static void note_problem(struct layer *layer, const struct kiln_error *problem)
{
    if (!text_equals(problem->message, layer->problem.message))
        log_line("%s", problem->message);
    layer->problem = *problem;
}

/* SQLite would not notice a new file, even one copied over the old: all have one change count. */
static void begin_use(struct layer *layer)
{
    struct stamp stamp = watch_path(layer->path);
    pthread_mutex_lock(&layer->lock);
    if (layer->bundle && layer->settled && stamp_equals(&stamp, &layer->stamp))
        return;
    struct kiln_error problem;
    sql_close(layer->bundle);
    layer->stamp = stamp;
    layer->settled = stamp_unsettled_ms(&stamp) == 0;
    layer->verified = false;
    layer->bundle = bundle_open(layer->path, &problem);
    if (layer->bundle)
        layer->problem = (struct kiln_error){0};
    else
        note_problem(layer, &problem);
}

/* A read that failed is a miss, and layer_verify() finds out why. */
static bool end_use(struct layer *layer, struct kiln_error *problem)
{
    if (layer->bundle)
        sql_check(layer->bundle, NULL);
    bool well = layer->problem.kind == KILN_CLASS_NONE;
    if (problem && !well)
        *problem = layer->problem;
    pthread_mutex_unlock(&layer->lock);
    return well;
}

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

/* The judge looks at the user's files, so it runs without the lock. */
bool layer_search(struct layer *layer, struct query *query, struct kiln_error *problem)
{
    struct candidates candidates = {0};
    struct query all = {query->request, query->target, .judge = collect, .context = &candidates};
    begin_use(layer);
    if (layer->bundle)
        store_search(layer->bundle, &all);
    bool well = end_use(layer, problem);
    for (size_t i = 0; i < candidates.count; i++)
        query_offer(query, candidates.entries[i]);
    return well;
}

static void collect_by_mark(struct sql *bundle, const struct digest *kernel,
                            const struct target *target, struct candidates *candidates)
{
    sqlite3_stmt *rows =
        sql_query(bundle, "SELECT key FROM entries WHERE kernel = ? ORDER BY arch = ? DESC, id",
                  "dt", kernel, target->id);
    for (struct digest key; sql_next(bundle, rows);) {
        struct entry *entry = sql_column_digest(rows, 0, &key) ? store_get(bundle, &key) : NULL;
        /* The column is only an index: the entry is what its payload says. */
        struct marks marks = entry ? marks_of_request(entry->inputs, entry->labels, &entry->target)
                                   : (struct marks){0};
        if (digest_equals(&marks.of[MARK_KERNEL], kernel))
            collect(entry, candidates);
        entry_unref(entry);
    }
}

bool layer_search_by_mark(struct layer *layer, const struct digest *kernel, struct query *query,
                          struct kiln_error *problem)
{
    struct candidates candidates = {0};
    begin_use(layer);
    if (layer->bundle)
        collect_by_mark(layer->bundle, kernel, query->target, &candidates);
    bool well = end_use(layer, problem);
    struct digest request = query->request;
    for (size_t i = 0; i < candidates.count; i++) {
        query->request = candidates.entries[i]->request;
        query_offer(query, candidates.entries[i]);
    }
    query->request = request;
    return well;
}

/* On a connection of its own, so that hits go on meanwhile. */
bool layer_verify(struct layer *layer, struct kiln_error *problem)
{
    begin_use(layer);
    struct stamp stamp = layer->stamp;
    bool due = layer->bundle && !layer->verified;
    layer->verified = true;
    bool well = end_use(layer, problem);
    if (!due)
        return well;

    struct sql *bundle = bundle_open(layer->path, problem);
    well = bundle && bundle_verify(bundle, layer->path, problem);
    sql_close(bundle);
    begin_use(layer);
    if (!well && stamp_equals(&stamp, &layer->stamp))
        note_problem(layer, problem);
    return end_use(layer, problem);
}

static bool present_files_agree(const json_t *facts, const json_t *roots)
{
    json_auto_t *present = json_object();
    const char *place = NULL;
    json_t *fact = NULL;
    json_object_foreach ((json_t *)facts, place, fact) {
        AUTO_FREE char *path = facts_locate(place, roots);
        if (path && watch_path(path).kind != STAMP_ABSENT)
            json_object_set(present, place, fact);
    }
    return !facts_find_change(present, roots, FACTS_CHECK_ONCE);
}

bool layer_system_agrees(struct layer *layer, const struct digest *system, const json_t *roots,
                         uint64_t generation)
{
    struct digest_hex name = digest_to_hex(system);
    pthread_mutex_lock(&layer->lock);
    bool known = (uint64_t)json_get_integer(layer->agreements, name.text) == generation;
    json_auto_t *facts =
        !known && layer->bundle ? store_get_system_facts(layer->bundle, system) : NULL;
    end_use(layer, NULL);
    if (!facts || !present_files_agree(facts, roots))
        return known;
    pthread_mutex_lock(&layer->lock);
    json_object_set_new(layer->agreements, name.text, json_integer((json_int_t)generation));
    pthread_mutex_unlock(&layer->lock);
    return true;
}
