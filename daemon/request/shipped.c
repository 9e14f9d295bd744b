#include "daemon/request/shipped.h"

#include "cache/block/marks.h"
#include "cache/bundle/bundle.h"
#include "cache/bundle/layer.h"
#include "cache/keys/watch.h"
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"
#include "client/paths.h"

struct shipped {
    char *references_path;
    struct layer *references;
    size_t count;
    struct layer *layers[];
};

struct shipped *shipped_new(const json_t *paths)
{
    size_t count = json_array_size(paths);
    struct shipped *shipped = must_alloc(sizeof *shipped + count * sizeof(struct layer *));
    shipped->references_path = must(paths_installed(BUNDLE_OF_REFERENCES));
    shipped->references = layer_new(shipped->references_path);
    shipped->count = count;
    for (size_t i = 0; i < count; i++)
        shipped->layers[i] = layer_new(json_string_value(json_array_get(paths, i)));
    return shipped;
}

void shipped_free(struct shipped *shipped)
{
    for (size_t i = 0; i < shipped->count; i++)
        layer_free(shipped->layers[i]);
    layer_free(shipped->references);
    free(shipped->references_path);
    free(shipped);
}

/* An installation may do without them. */
static bool has_references(const struct shipped *shipped)
{
    return watch_path(shipped->references_path).kind != STAMP_ABSENT;
}

struct search {
    const struct lookup *lookup;
    struct layer *layer;
};

/* Where nothing may be compiled, no other headers could be used anyway. */
static bool system_agrees(const struct entry *entry, void *context)
{
    const struct search *search = context;
    const struct lookup *lookup = search->lookup;
    return !lookup->may_compile ||
           layer_system_agrees(search->layer, &entry->system,
                               toolchain_layout(lookup->toolchain)->roots, watch_refresh());
}

/*
 * A search by mark finds an entry whether or not it was built with -arch=sm_80. In the cuda dialect
 * that makes no difference, but in the hip dialect the option is what defines __CUDA_ARCH__.
 */
static bool cuda_arch_agrees(const struct entry *entry, const struct unit *unit)
{
    return !text_equals(json_get_string(entry->report, "dialect"), dialect_names[DIALECT_HIP]) ||
           json_get_boolean(entry->inputs, "default_cuda_arch") == unit->asks_for_default_cuda_arch;
}

static enum fit judge(const struct entry *entry, void *context)
{
    const struct search *search = context;
    if (!cuda_arch_agrees(entry, search->lookup->subject->unit))
        return FIT_NONE;
    return lookup_judge_by(search->lookup, entry, system_agrees, context);
}

/* By the query's request, or by the mark `kernel` unless that is NULL. */
static void search_layer(struct layer *layer, const struct lookup *lookup,
                         const struct digest *kernel, struct query *query,
                         struct kiln_error *problem)
{
    if (query_is_settled(query))
        return;
    struct search search = {lookup, layer};
    struct query own = *query;
    own.judge = judge;
    own.context = &search;
    if (kernel)
        layer_search_by_mark(layer, kernel, &own, problem);
    else
        layer_search(layer, &own, problem);
    query->best = own.best;
    query->best_fit = own.best_fit;
}

/*
 * A source's code stands on its own, so like another toolchain's it is better than none. A family's
 * does not: its launch plan comes from this release.
 */
static void search_other_releases(struct shipped *shipped, const struct lookup *lookup,
                                  struct query *query, struct kiln_error *problem)
{
    const struct subject *subject = lookup->subject;
    if (query->best || lookup->may_compile || subject->unit->family)
        return;
    struct marks marks = marks_of_request(subject->inputs, NULL, &subject->unit->target);
    for (size_t i = 0; i < shipped->count; i++)
        search_layer(shipped->layers[i], lookup, &marks.of[MARK_KERNEL], query, problem);
}

bool shipped_search(struct shipped *shipped, const struct lookup *lookup, struct query *query,
                    struct kiln_error *problem)
{
    enum fit before = query->best_fit;
    for (size_t i = 0; i < shipped->count; i++)
        search_layer(shipped->layers[i], lookup, NULL, query, problem);
    search_other_releases(shipped, lookup, query, problem);

    /* Falling back needs no compiler, so these serve whichever toolchain the client has. */
    const struct unit *unit = lookup->subject->unit;
    bool is_reference = !query_is_settled(query) && unit->family && !unit->folder &&
                        text_equals(unit->variant, "reference") && has_references(shipped);
    if (is_reference)
        search_layer(shipped->references, &(struct lookup){.subject = lookup->subject}, NULL, query,
                     problem);

    /* Damage looks like a miss, so the first miss is the time to look for it. */
    for (size_t i = 0; i < shipped->count && !query->best; i++)
        layer_verify(shipped->layers[i], problem);
    if (is_reference && !query->best)
        layer_verify(shipped->references, problem);
    return query->best_fit > before;
}

static void verify_layer(struct layer *layer, json_t *problems)
{
    struct kiln_error problem;
    if (!layer_verify(layer, &problem))
        json_array_append_new(problems, error_to_json(&problem));
}

void shipped_verify(struct shipped *shipped, json_t *problems)
{
    for (size_t i = 0; i < shipped->count; i++)
        verify_layer(shipped->layers[i], problems);
    if (has_references(shipped))
        verify_layer(shipped->references, problems);
}
