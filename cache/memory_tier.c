#include "cache/memory_tier.h"

#include <utlist.h>

enum {
    MAX_BYTES = 12 << 20,
    MAX_OFFERED = 32,
    /* These are rough sizes in memory, for estimate_bytes(). */
    BYTES_PER_JSON_CHARACTER = 8,
    BYTES_PER_PAIR = 300,
    BYTES_PER_KERNEL = 2000
};

struct memory_item {
    struct entry *entry;
    size_t bytes;
    struct memory_item *prev, *next; /* Its neighbours in a list of `by_request`. */
    UT_hash_handle hh;
};

static size_t estimate_bytes(const struct entry *entry)
{
    const struct report *report = &entry->report;
    size_t bytes = sizeof *entry + entry_code(entry).size + (report->log ? strlen(report->log) : 0);
    bytes += json_dumpb(entry->inputs, NULL, 0, JSON_COMPACT) * BYTES_PER_JSON_CHARACTER;
    bytes += (map_count(&entry->files) + map_count(&report->names)) * BYTES_PER_PAIR;
    bytes += entry->labels.manifest ? strlen(entry->labels.manifest) : 0;
    return bytes + report->kernels.count * BYTES_PER_KERNEL;
}

static struct memory_item *find_item(struct memory_tier *memory, const struct digest *key)
{
    struct memory_item *item = NULL;
    HASH_FIND(hh, memory->by_key, key, sizeof *key, item);
    return item;
}

/* A digest is evenly spread, so its first bytes serve as a hash. */
static struct memory_item **bucket_of(struct memory_tier *memory, const struct digest *request)
{
    return &memory->by_request[(request->bytes[0] << 8 | request->bytes[1]) % MEMORY_TIER_BUCKETS];
}

static void link_item(struct memory_tier *memory, struct memory_item *item)
{
    struct memory_item **bucket = bucket_of(memory, &item->entry->request);
    DL_PREPEND(*bucket, item);
    HASH_ADD_KEYPTR(hh, memory->by_key, &item->entry->key, sizeof(struct digest), item);
    memory->bytes += item->bytes;
}

static void unlink_item(struct memory_tier *memory, struct memory_item *item)
{
    struct memory_item **bucket = bucket_of(memory, &item->entry->request);
    DL_DELETE(*bucket, item);
    HASH_DEL(memory->by_key, item);
    memory->bytes -= item->bytes;
}

static void drop_item(struct memory_tier *memory, struct memory_item *item)
{
    if (!item)
        return;
    unlink_item(memory, item);
    entry_unref(item->entry);
    free(item);
}

void memory_tier_add(struct memory_tier *memory, struct entry *entry)
{
    struct memory_item *item = must_alloc(sizeof *item);
    item->entry = entry_ref(entry);
    item->bytes = estimate_bytes(entry);
    pthread_mutex_lock(&memory->lock);
    drop_item(memory, find_item(memory, &entry->key));
    while (memory->by_key && memory->bytes + item->bytes > MAX_BYTES)
        drop_item(memory, memory->by_key);
    link_item(memory, item);
    pthread_mutex_unlock(&memory->lock);
}

/* Appends the entries that answer the query and are, or are not, for exactly its target. */
static size_t gather(struct memory_tier *memory, const struct query *query, bool exact,
                     struct entry **entries, size_t count)
{
    struct memory_item *item = NULL;
    DL_FOREACH (*bucket_of(memory, &query->request), item) {
        struct entry *entry = item->entry;
        bool alive = entry->expires_ms == 0 || clock_monotonic_ms() < entry->expires_ms;
        if (count < MAX_OFFERED && alive && query_concerns(query, entry) &&
            text_equals(entry->target.id, query->target->id) == exact)
            entries[count++] = entry_ref(entry);
    }
    return count;
}

static void mark_used(struct memory_tier *memory, const struct digest *key)
{
    pthread_mutex_lock(&memory->lock);
    struct memory_item *item = find_item(memory, key);
    if (item) {
        unlink_item(memory, item);
        link_item(memory, item);
    }
    pthread_mutex_unlock(&memory->lock);
}

void memory_tier_search(struct memory_tier *memory, struct query *query)
{
    struct entry *entries[MAX_OFFERED];
    pthread_mutex_lock(&memory->lock);
    size_t count = gather(memory, query, true, entries, 0);
    count = gather(memory, query, false, entries, count);
    pthread_mutex_unlock(&memory->lock);

    for (size_t i = 0; i < count; i++) {
        if (query_offer(query, entries[i]))
            mark_used(memory, &query->best->key);
    }
}

struct entry *memory_tier_get(struct memory_tier *memory, const struct digest *key)
{
    pthread_mutex_lock(&memory->lock);
    struct memory_item *item = find_item(memory, key);
    struct entry *entry = item ? entry_ref(item->entry) : NULL;
    pthread_mutex_unlock(&memory->lock);
    return entry;
}

/* Moves a set of facts to the front, if it is kept. The caller holds the lock. */
static bool promote_fact_set(struct memory_tier *memory, const struct digest *system)
{
    for (size_t i = 0; i < memory->fact_set_count; i++) {
        struct fact_set set = memory->fact_sets[i];
        if (digest_equals(&set.digest, system)) {
            memmove(&memory->fact_sets[1], &memory->fact_sets[0], i * sizeof set);
            memory->fact_sets[0] = set;
            return true;
        }
    }
    return false;
}

void memory_tier_add_system_facts(struct memory_tier *memory, const struct digest *system,
                                  const struct string_map *facts)
{
    pthread_mutex_lock(&memory->lock);
    if (!promote_fact_set(memory, system)) {
        memory->fact_set_count = MIN(memory->fact_set_count + 1, MEMORY_TIER_FACT_SETS);
        struct fact_set *last = &memory->fact_sets[memory->fact_set_count - 1];
        last->digest = *system;
        map_clear(&last->facts);
        map_set_all(&last->facts, facts);
        promote_fact_set(memory, system);
    }
    pthread_mutex_unlock(&memory->lock);
}

bool memory_tier_system_facts(struct memory_tier *memory, const struct digest *system,
                              struct string_map *facts)
{
    pthread_mutex_lock(&memory->lock);
    bool found = promote_fact_set(memory, system);
    if (found)
        map_set_all(facts, &memory->fact_sets[0].facts);
    pthread_mutex_unlock(&memory->lock);
    return found;
}

void memory_tier_remove(struct memory_tier *memory, const struct digest *key)
{
    pthread_mutex_lock(&memory->lock);
    drop_item(memory, find_item(memory, key));
    pthread_mutex_unlock(&memory->lock);
}

void memory_tier_remove_failures(struct memory_tier *memory, enum entry_kind kind)
{
    pthread_mutex_lock(&memory->lock);
    for (struct memory_item *item = memory->by_key, *next; item; item = next) {
        next = item->hh.next;
        if (item->entry->kind == kind && entry_failure(item->entry))
            drop_item(memory, item);
    }
    pthread_mutex_unlock(&memory->lock);
}

void memory_tier_clear(struct memory_tier *memory)
{
    pthread_mutex_lock(&memory->lock);
    while (memory->by_key)
        drop_item(memory, memory->by_key);
    while (memory->fact_set_count > 0)
        map_clear(&memory->fact_sets[--memory->fact_set_count].facts);
    pthread_mutex_unlock(&memory->lock);
}
