/* Reading from the remote. Nothing is believed for the name that it is stored under. */
#include "cache/remote/index.h"
#include "cache/remote/state.h"
#include "client/base/base.h"

static struct entry *fetch_entry(struct remote *remote, const struct entry *outline)
{
    struct value_name name = signed_store_name("entry", &outline->key);
    struct blob packed;
    signed_store_get(&remote->store, name, &packed);
    if (!packed.data)
        return NULL;
    struct entry *entry = entry_unpack(packed.data, packed.size);
    free(packed.data);
    if (entry && digest_equals(&entry->key, &outline->key) && remote_may_carry(entry)) {
        entry->compile_ms = outline->compile_ms;
        return entry;
    }
    signed_store_refuse(&remote->store, name, "it is not the entry of that key");
    entry_unref(entry);
    return NULL;
}

/* Removes the best of the rows that promise more than the query has, and returns its outline. */
static struct entry *take_best_row(json_t *rows, const struct query *query)
{
    struct query trial = *query;
    trial.best = NULL;
    size_t best = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct entry *outline = index_outline(json_array_get(rows, i), &query->request);
        if (outline && query_offer(&trial, outline))
            best = i;
    }
    if (trial.best)
        json_array_remove(rows, best);
    return trial.best;
}

void remote_search(struct remote *remote, struct query *query)
{
    json_auto_t *rows = index_read(&remote->store, &query->request, query->target);
    bool found = false;
    for (struct entry *outline; !found && (outline = take_best_row(rows, query));) {
        struct entry *entry = fetch_entry(remote, outline);
        found = entry && query_offer(query, entry);
        entry_unref(outline);
    }
    remote->hits += found;
}

bool remote_system_facts(struct remote *remote, const struct digest *system,
                         struct string_map *facts)
{
    struct value_name name = signed_store_name("system", system);
    struct blob packed;
    signed_store_get(&remote->store, name, &packed);
    AUTO_FREE char *bytes = packed.data;
    bool found = bytes && blob_unpack_facts(bytes, packed.size, system, facts);
    if (bytes && !found)
        signed_store_refuse(&remote->store, name, "it does not match its digest");
    return found;
}
