#include "cache/hot.h"

#include "client/base/clock.h"
#include "client/base/memory.h"
#include "client/base/text.h"

#include <pthread.h>
#include <uthash.h>
#include <utlist.h>

enum {
    MAX_OFFERED = 32,
    BYTES_PER_JSON_VALUE = 120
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

struct hot {
    pthread_mutex_t lock;
    struct item *by_key; /* In order of use, the oldest first. */
    struct group *by_request;
    size_t bytes;
    size_t max_bytes;
};

struct hot *hot_new(size_t max_bytes)
{
    struct hot *hot = must_alloc(sizeof *hot);
    pthread_mutex_init(&hot->lock, NULL);
    hot->max_bytes = max_bytes;
    return hot;
}

void hot_free(struct hot *hot)
{
    hot_clear(hot);
    pthread_mutex_destroy(&hot->lock);
    free(hot);
}

static size_t estimate_bytes(const json_t *value)
{
    size_t bytes = BYTES_PER_JSON_VALUE + json_string_length(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        bytes += estimate_bytes(json_array_get(value, i));
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach ((json_t *)value, name, member)
        bytes += strlen(name) + estimate_bytes(member);
    return bytes;
}

static struct item *find_item(struct hot *hot, const struct digest *key)
{
    struct item *item = NULL;
    HASH_FIND(hh, hot->by_key, key, sizeof *key, item);
    return item;
}

static struct group *find_group(struct hot *hot, const struct digest *request)
{
    struct group *group = NULL;
    HASH_FIND(hh, hot->by_request, request, sizeof *request, group);
    return group;
}

static void link_item(struct hot *hot, struct item *item)
{
    item->group = find_group(hot, &item->entry->request);
    if (!item->group) {
        item->group = must_alloc(sizeof *item->group);
        item->group->request = item->entry->request;
        HASH_ADD(hh, hot->by_request, request, sizeof(struct digest), item->group);
    }
    DL_PREPEND(item->group->items, item);
    HASH_ADD_KEYPTR(hh, hot->by_key, &item->entry->key, sizeof(struct digest), item);
    hot->bytes += item->bytes;
}

static void unlink_item(struct hot *hot, struct item *item)
{
    hot->bytes -= item->bytes;
    HASH_DEL(hot->by_key, item);
    DL_DELETE(item->group->items, item);
    if (!item->group->items) {
        HASH_DEL(hot->by_request, item->group);
        free(item->group);
    }
}

static void drop_item(struct hot *hot, struct item *item)
{
    if (!item)
        return;
    unlink_item(hot, item);
    entry_unref(item->entry);
    free(item);
}

void hot_add(struct hot *hot, struct entry *entry)
{
    struct item *item = must_alloc(sizeof *item);
    item->entry = entry_ref(entry);
    item->bytes = sizeof *entry + entry->code.size + estimate_bytes(entry->inputs) +
                  estimate_bytes(entry->files) + estimate_bytes(entry->labels) +
                  estimate_bytes(entry->report);
    pthread_mutex_lock(&hot->lock);
    drop_item(hot, find_item(hot, &entry->key));
    while (hot->by_key && hot->bytes + item->bytes > hot->max_bytes)
        drop_item(hot, hot->by_key);
    link_item(hot, item);
    pthread_mutex_unlock(&hot->lock);
}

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

static void mark_used(struct hot *hot, const struct digest *key)
{
    pthread_mutex_lock(&hot->lock);
    struct item *item = find_item(hot, key);
    if (item) {
        unlink_item(hot, item);
        link_item(hot, item);
    }
    pthread_mutex_unlock(&hot->lock);
}

void hot_search(struct hot *hot, struct query *query)
{
    struct entry *entries[MAX_OFFERED];
    pthread_mutex_lock(&hot->lock);
    const struct group *group = find_group(hot, &query->request);
    size_t count = gather(group, query->target, true, entries, 0);
    count = gather(group, query->target, false, entries, count);
    pthread_mutex_unlock(&hot->lock);

    for (size_t i = 0; i < count; i++) {
        if (query_offer(query, entries[i]))
            mark_used(hot, &query->best->key);
    }
}

struct entry *hot_get(struct hot *hot, const struct digest *key)
{
    pthread_mutex_lock(&hot->lock);
    struct item *item = find_item(hot, key);
    struct entry *entry = item ? entry_ref(item->entry) : NULL;
    pthread_mutex_unlock(&hot->lock);
    return entry;
}

void hot_remove(struct hot *hot, const struct digest *key)
{
    pthread_mutex_lock(&hot->lock);
    drop_item(hot, find_item(hot, key));
    pthread_mutex_unlock(&hot->lock);
}

void hot_clear(struct hot *hot)
{
    pthread_mutex_lock(&hot->lock);
    while (hot->by_key)
        drop_item(hot, hot->by_key);
    pthread_mutex_unlock(&hot->lock);
}
