#include "cache/store/usage.h"

#include "cache/store/store.h"
#include "client/base/base.h"
#include "client/base/clock.h"

#include <pthread.h>
#include <uthash.h>

struct use {
    struct digest key;
    int64_t last_ms;
    int64_t count;
    UT_hash_handle hh;
};

struct usage {
    pthread_mutex_t lock;
    struct use *uses;
};

struct usage *usage_new(void)
{
    struct usage *usage = must_alloc(sizeof *usage);
    pthread_mutex_init(&usage->lock, NULL);
    return usage;
}

void usage_free(struct usage *usage)
{
    usage_flush(usage, NULL);
    pthread_mutex_destroy(&usage->lock);
    free(usage);
}

void usage_note(struct usage *usage, const struct digest *key)
{
    struct use *use = NULL;
    pthread_mutex_lock(&usage->lock);
    HASH_FIND(hh, usage->uses, key, sizeof *key, use);
    if (!use) {
        use = must_alloc(sizeof *use);
        use->key = *key;
        HASH_ADD(hh, usage->uses, key, sizeof *key, use);
    }
    use->last_ms = clock_wall_ms();
    use->count++;
    pthread_mutex_unlock(&usage->lock);
}

bool usage_is_empty(struct usage *usage)
{
    pthread_mutex_lock(&usage->lock);
    bool empty = usage->uses == NULL;
    pthread_mutex_unlock(&usage->lock);
    return empty;
}

void usage_flush(struct usage *usage, struct sql *store)
{
    pthread_mutex_lock(&usage->lock);
    struct use *use = usage->uses;
    HASH_CLEAR(hh, usage->uses);
    pthread_mutex_unlock(&usage->lock);
    while (use) {
        struct use *next = use->hh.next;
        if (store)
            store_mark_used(store, &use->key, use->last_ms, use->count);
        free(use);
        use = next;
    }
}
