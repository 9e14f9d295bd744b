#include "daemon/toolchain/toolchain.h"

#include "cache/keys/facts.h"
#include "cache/keys/watch.h"
#include "client/base/fields.h"
#include "client/base/memory.h"

#include <pthread.h>
#include <utlist.h>
#include <uv.h>

enum {
    MAX_VERDICTS = 4096
};

struct toolchain {
    struct layout layout;
    struct cache *cache;
    struct digest stamps; /* Of the libraries. */
    struct toolchain *next;

    uv_thread_t hasher;
    uv_mutex_t lock; /* Guards what follows. */
    uv_cond_t hashed;
    bool has_digest;
    struct digest digest;
    json_t *verdicts; /* From a `system` that holds to the generation in which it did. */
};

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static struct toolchain *registry;

static struct digest digest_stamps(const struct layout *layout, struct stamp (*look)(const char *))
{
    struct hasher *hasher = digest_begin();
    for (size_t i = 0; i < json_array_size(layout->identity); i++) {
        struct stamp stamp = look(json_string_value(json_array_get(layout->identity, i)));
        digest_add(hasher, &stamp, sizeof stamp);
    }
    return digest_finish(hasher);
}

static bool recall_digest(struct toolchain *toolchain, struct digest *digest)
{
    struct disk *disk = cache_disk(toolchain->cache);
    struct sql *store = disk_begin_read(disk);
    if (!store)
        return false;
    bool found = store_get_toolchain(store, &toolchain->stamps, digest);
    disk_end_read(disk, store);
    return found;
}

/* If a library cannot be read, only these very files will ever match. */
static bool hash_libraries(const struct toolchain *toolchain, struct digest *digest)
{
    const json_t *paths = toolchain->layout.identity;
    struct hasher *hasher = digest_begin();
    bool complete = true;
    for (size_t i = 0; i < json_array_size(paths); i++) {
        struct contents contents = contents_of_path(json_string_value(json_array_get(paths, i)));
        complete = complete && contents.stamp.kind == STAMP_FILE;
        digest_add(hasher, &contents.digest, sizeof contents.digest);
    }
    *digest = digest_finish(hasher);
    complete = complete && toolchain_is_intact(toolchain);
    if (!complete)
        *digest = toolchain->stamps;
    return complete;
}

static void find_digest(void *argument)
{
    struct toolchain *toolchain = argument;
    struct digest digest;
    bool is_new = !recall_digest(toolchain, &digest) && hash_libraries(toolchain, &digest);

    uv_mutex_lock(&toolchain->lock);
    toolchain->digest = digest;
    toolchain->has_digest = true;
    uv_cond_broadcast(&toolchain->hashed);
    uv_mutex_unlock(&toolchain->lock);

    struct disk *disk = cache_disk(toolchain->cache);
    struct sql *store = is_new ? disk_begin_write(disk) : NULL;
    if (store) {
        store_put_toolchain(store, &toolchain->stamps, &digest);
        disk_end_write(disk);
    }
}

static struct toolchain *create(struct layout *layout, const struct digest *stamps,
                                struct cache *cache)
{
    struct toolchain *toolchain = must_alloc(sizeof *toolchain);
    toolchain->layout = *layout;
    toolchain->cache = cache;
    toolchain->stamps = *stamps;
    toolchain->verdicts = json_object();
    uv_mutex_init(&toolchain->lock);
    uv_cond_init(&toolchain->hashed);
    must(uv_thread_create(&toolchain->hasher, find_digest, toolchain) == 0 ? toolchain : NULL);
    return toolchain;
}

struct toolchain *toolchain_get(struct layout *layout, struct cache *cache)
{
    struct digest stamps = digest_stamps(layout, watch_path);
    pthread_mutex_lock(&registry_lock);
    struct toolchain *toolchain = registry;
    while (toolchain && !(digest_equals(&toolchain->stamps, &stamps) &&
                          layout_equals(&toolchain->layout, layout)))
        toolchain = toolchain->next;
    if (toolchain) {
        layout_clear(layout);
    } else {
        toolchain = create(layout, &stamps, cache);
        LL_PREPEND(registry, toolchain);
    }
    pthread_mutex_unlock(&registry_lock);
    return toolchain;
}

void toolchain_free_all(void)
{
    while (registry) {
        struct toolchain *toolchain = registry;
        registry = toolchain->next;
        uv_thread_join(&toolchain->hasher);
        uv_cond_destroy(&toolchain->hashed);
        uv_mutex_destroy(&toolchain->lock);
        layout_clear(&toolchain->layout);
        json_decref(toolchain->verdicts);
        free(toolchain);
    }
}

const struct layout *toolchain_layout(const struct toolchain *toolchain)
{
    return &toolchain->layout;
}

struct digest toolchain_digest(struct toolchain *toolchain)
{
    uv_mutex_lock(&toolchain->lock);
    while (!toolchain->has_digest)
        uv_cond_wait(&toolchain->hashed, &toolchain->lock);
    uv_mutex_unlock(&toolchain->lock);
    return toolchain->digest;
}

bool toolchain_is_intact(const struct toolchain *toolchain)
{
    struct digest stamps = digest_stamps(&toolchain->layout, stamp_of_path);
    return digest_equals(&stamps, &toolchain->stamps);
}

bool toolchain_system_holds(struct toolchain *toolchain, const struct digest *system,
                            uint64_t generation)
{
    struct digest_hex name = digest_to_hex(system);
    uv_mutex_lock(&toolchain->lock);
    bool known = (uint64_t)json_get_integer(toolchain->verdicts, name.text) == generation;
    uv_mutex_unlock(&toolchain->lock);
    if (known)
        return true;

    json_auto_t *facts = cache_system_facts(toolchain->cache, system);
    if (!facts || facts_find_change(facts, toolchain->layout.roots, FACTS_CHECK_AND_WATCH))
        return false;
    uv_mutex_lock(&toolchain->lock);
    if (json_object_size(toolchain->verdicts) >= MAX_VERDICTS)
        json_object_clear(toolchain->verdicts);
    json_object_set_new(toolchain->verdicts, name.text, json_integer((json_int_t)generation));
    uv_mutex_unlock(&toolchain->lock);
    return true;
}
