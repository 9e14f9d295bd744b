#include "cache/keys/watch.h"

#include <pthread.h>
#include <stdatomic.h>

enum { LOOK_INTERVAL_MS = 1000, MAX_WATCHED_PATHS = 50000 };

struct watched {
    struct stamp stamp;
    bool unsettled;
    UT_hash_handle hh;
    char path[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watched *watched_paths;
static _Atomic uint64_t current_generation = 1;
static _Atomic int64_t look_due_ms;

bool watch_holds(uint64_t generation)
{
    return clock_monotonic_ms() < look_due_ms && generation == current_generation;
}

struct stamp watch_path(const char *path)
{
    struct stamp stamp = stamp_of_watched_path(path);
    struct watched *watched = NULL;
    pthread_mutex_lock(&lock);
    HASH_FIND_STR(watched_paths, path, watched);
    if (!watched) {
        watched = must_alloc(sizeof *watched + strlen(path) + 1);
        memcpy(watched->path, path, strlen(path) + 1);
        HASH_ADD_STR(watched_paths, path, watched);
    } else if (!stamp_equals(&watched->stamp, &stamp)) {
        current_generation++;
    }
    watched->stamp = stamp;
    watched->unsettled = watched->unsettled || stamp_unsettled_ms(&stamp) > 0;
    pthread_mutex_unlock(&lock);
    return stamp;
}

void watch_distrust(const char *path)
{
    struct watched *watched = NULL;
    pthread_mutex_lock(&lock);
    HASH_FIND_STR(watched_paths, path, watched);
    if (watched)
        watched->unsettled = true;
    pthread_mutex_unlock(&lock);
}

static bool anything_changed(void)
{
    for (const struct watched *watched = watched_paths; watched; watched = watched->hh.next) {
        struct stamp stamp = stamp_of_watched_path(watched->path);
        if (watched->unsettled || !stamp_equals(&watched->stamp, &stamp))
            return true;
    }
    return false;
}

/* Forgets all paths and starts a new generation. Whoever still needs a path looks at it again, and
 * so has it watched again. */
static void start_afresh(void)
{
    while (watched_paths) {
        AUTO_FREE struct watched *watched = watched_paths;
        HASH_DEL(watched_paths, watched);
    }
    current_generation++;
}

uint64_t watch_refresh(void)
{
    if (clock_monotonic_ms() < look_due_ms)
        return current_generation;
    pthread_mutex_lock(&lock);
    int64_t now_ms = clock_monotonic_ms();
    if (now_ms >= look_due_ms) {
        if (HASH_COUNT(watched_paths) > MAX_WATCHED_PATHS || anything_changed())
            start_afresh();
        look_due_ms = now_ms + LOOK_INTERVAL_MS;
    }
    pthread_mutex_unlock(&lock);
    return current_generation;
}
