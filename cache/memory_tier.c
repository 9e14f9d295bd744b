#include "cache/memory_tier.h"

#include "client/base/clock.h"

#include <pthread.h>
#include <utlist.h>

enum {
    MAX_OFFERED = 32,
    /* These are rough sizes in memory, for estimate_bytes(). */
    BYTES_PER_JSON_CHARACTER = 8,
    BYTES_PER_PAIR = 300,
    BYTES_PER_KERNEL = 2000
};

/* The entries of one request, the last used first. */
struct group {
    struct digest request;
    struct item *items;
    UT_hash_handle hh;
};

struct item {
    struct entry *entry;
    size_t bytes;
    struct group *group;
    struct item *prev, *next;
    UT_hash_handle hh;
};

struct memory_tier {
    pthread_mutex_t lock;
    struct item *by_key; /* The table keeps its items in order of use, the oldest first. */
    struct group *by_request;
    size_t bytes;
    size_t max_bytes;
};

struct memory_tier *memory_tier_new(size_t max_bytes)
{
    struct memory_tier *memory = must_alloc(sizeof *memory);
    pthread_mutex_init(&memory->lock, NULL);
    memory->max_bytes = max_bytes;
    return memory;
}

void memory_tier_free(struct memory_tier *memory)
{
    memory_tier_clear(memory);
    free(memory);
}

static size_t estimate_bytes(const struct entry *entry)
{
    const struct report *report = &entry->report;
    size_t bytes = sizeof *entry + entry_code(entry).size + (report->log ? strlen(report->log) : 0);
    bytes += json_dumpb(entry->inputs, NULL, 0, JSON_COMPACT) * BYTES_PER_JSON_CHARACTER;
    bytes += (map_count(&entry->files) + map_count(&report->names)) * BYTES_PER_PAIR;
    return bytes + report->kernels.count * BYTES_PER_KERNEL;
}

static struct item *find_item(struct memory_tier *memory, const struct digest *key)
{
    struct item *item = NULL;
    HASH_FIND(hh, memory->by_key, key, sizeof *key, item);
    return item;
}

static struct group *find_group(struct memory_tier *memory, const struct digest *request)
{
    struct group *group = NULL;
    HASH_FIND(hh, memory->by_request, request, sizeof *request, group);
    return group;
}

static void link_item(struct memory_tier *memory, struct item *item)
{
    item->group = find_group(memory, &item->entry->request);
    if (!item->group) {
        item->group = must_alloc(sizeof *item->group);
        item->group->request = item->entry->request;
        HASH_ADD(hh, memory->by_request, request, sizeof(struct digest), item->group);
    }
    DL_PREPEND(item->group->items, item);
    HASH_ADD_KEYPTR(hh, memory->by_key, &item->entry->key, sizeof(struct digest), item);
    memory->bytes += item->bytes;
}

static void unlink_item(struct memory_tier *memory, struct item *item)
{
    memory->bytes -= item->bytes;
    HASH_DEL(memory->by_key, item);
    DL_DELETE(item->group->items, item);
    if (!item->group->items) {
        HASH_DEL(memory->by_request, item->group);
        free(item->group);
    }
}

static void drop_item(struct memory_tier *memory, struct item *item)
{
    if (!item)
        return;
    unlink_item(memory, item);
    entry_unref(item->entry);
    free(item);
}

void memory_tier_add(struct memory_tier *memory, struct entry *entry)
{
    struct item *item = must_alloc(sizeof *item);
    item->entry = entry_ref(entry);
    item->bytes = estimate_bytes(entry);
    pthread_mutex_lock(&memory->lock);
    drop_item(memory, find_item(memory, &entry->key));
    while (memory->by_key && memory->bytes + item->bytes > memory->max_bytes)
        drop_item(memory, memory->by_key);
    link_item(memory, item);
    pthread_mutex_unlock(&memory->lock);
}

/* Appends the entries that serve the target and are, or are not, for exactly that target. */
static size_t gather(const struct group *group, const struct target *target, bool exact,
                     struct entry **entries, size_t count)
{
    for (struct item *item = group ? group->items : NULL; item; item = item->next) {
        struct entry *entry = item->entry;
        bool alive = entry->expires_ms == 0 || clock_monotonic_ms() < entry->expires_ms;
        if (count < MAX_OFFERED && alive && target_serves(&entry->target, target) &&
            text_equals(entry->target.id, target->id) == exact)
            entries[count++] = entry_ref(entry);
    }
    return count;
}

static void mark_used(struct memory_tier *memory, const struct digest *key)
{
    pthread_mutex_lock(&memory->lock);
    struct item *item = find_item(memory, key);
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
    const struct group *group = find_group(memory, &query->request);
    size_t count = gather(group, query->target, true, entries, 0);
    count = gather(group, query->target, false, entries, count);
    pthread_mutex_unlock(&memory->lock);

    for (size_t i = 0; i < count; i++) {
        if (query_offer(query, entries[i]))
            mark_used(memory, &query->best->key);
    }
}

struct entry *memory_tier_get(struct memory_tier *memory, const struct digest *key)
{
    pthread_mutex_lock(&memory->lock);
    struct item *item = find_item(memory, key);
    struct entry *entry = item ? entry_ref(item->entry) : NULL;
    pthread_mutex_unlock(&memory->lock);
    return entry;
}

void memory_tier_remove(struct memory_tier *memory, const struct digest *key)
{
    pthread_mutex_lock(&memory->lock);
    drop_item(memory, find_item(memory, key));
    pthread_mutex_unlock(&memory->lock);
}

void memory_tier_clear(struct memory_tier *memory)
{
    pthread_mutex_lock(&memory->lock);
    while (memory->by_key)
        drop_item(memory, memory->by_key);
    pthread_mutex_unlock(&memory->lock);
}
