#include "cache/block/blocks.h"

#include "cache/keys/watch.h"
#include "client/base/base.h"

#include <fcntl.h>
#include <pthread.h>

struct blocks {
    char *path;
    pthread_mutex_t change_lock; /* Held while the file is written, which readers never wait for. */

    pthread_mutex_t lock; /* Guards what follows. */
    json_t *list; /* {"all": [BLOCK...], "by_fingerprint": {HEX: BLOCK}}; NULL if unreadable. */
    struct stamp stamp;
    uint64_t generation;
};

struct blocks *blocks_new(const char *cache_folder)
{
    struct blocks *blocks = must_alloc(sizeof *blocks);
    blocks->path = must_format("%s/blocks.json", cache_folder);
    pthread_mutex_init(&blocks->change_lock, NULL);
    pthread_mutex_init(&blocks->lock, NULL);
    return blocks;
}

void blocks_free(struct blocks *blocks)
{
    pthread_mutex_destroy(&blocks->change_lock);
    pthread_mutex_destroy(&blocks->lock);
    json_decref(blocks->list);
    free(blocks->path);
    free(blocks);
}

static json_t *index_blocks(json_t *all)
{
    json_t *by_fingerprint = json_object();
    for (size_t i = 0; i < json_array_size(all); i++) {
        struct fingerprints fingerprints = block_fingerprints(json_array_get(all, i));
        for (enum fingerprint fingerprint = 0; fingerprint < FINGERPRINT_COUNT; fingerprint++) {
            if (fingerprint_is_known(&fingerprints.of[fingerprint]))
                json_object_set(by_fingerprint, digest_to_hex(&fingerprints.of[fingerprint]).text,
                                json_array_get(all, i));
        }
    }
    return json_pack("{s:O, s:o}", "all", all, "by_fingerprint", by_fingerprint);
}

static bool is_list_of_blocks(const json_t *all)
{
    for (size_t i = 0; i < json_array_size(all); i++) {
        struct fingerprints fingerprints = block_fingerprints(json_array_get(all, i));
        if (!fingerprint_is_known(&fingerprints.of[FINGERPRINT_KEY]))
            return false;
    }
    return json_is_array(all);
}

static json_t *load(const char *path, const struct stamp *stamp, struct kiln_error *error)
{
    json_auto_t *file =
        stamp->kind == STAMP_FILE ? fields_read(path, NULL) : json_pack("{s:[]}", "blocks");
    json_t *all = json_object_get(file, "blocks");
    if (is_list_of_blocks(all))
        return index_blocks(all);
    error_set(error, KILN_IO_ERROR,
              "%s cannot be read as a list of blocked kernels; repair it, or remove it to lift "
              "every block",
              path);
    return NULL;
}

json_t *blocks_read(struct blocks *blocks, struct kiln_error *error)
{
    uint64_t generation = watch_refresh();
    pthread_mutex_lock(&blocks->lock);
    if (!blocks->list || blocks->generation != generation) {
        struct stamp stamp = watch_path(blocks->path);
        if (!blocks->list || !stamp_equals(&stamp, &blocks->stamp)) {
            json_decref(blocks->list);
            blocks->list = load(blocks->path, &stamp, error);
        }
        blocks->stamp = stamp;
        blocks->generation = generation;
    }
    json_t *list = json_incref(blocks->list);
    pthread_mutex_unlock(&blocks->lock);
    return list;
}

const json_t *blocks_all(const json_t *list)
{
    return json_object_get(list, "all");
}

const json_t *blocks_find(const json_t *list, const struct fingerprints *fingerprints)
{
    const json_t *by_fingerprint = json_object_get(list, "by_fingerprint");
    const json_t *block = NULL;
    for (enum fingerprint fingerprint = 0;
         fingerprint < FINGERPRINT_COUNT && !block && json_object_size(by_fingerprint);
         fingerprint++)
        block = json_object_get(by_fingerprint, digest_to_hex(&fingerprints->of[fingerprint]).text);
    return block;
}

static bool save(const char *path, json_t *all, struct kiln_error *error)
{
    json_auto_t *file = json_pack("{s:O}", "blocks", all);
    AUTO_FREE char *text = must(json_dumps(file, JSON_INDENT(2)));
    if (!file_replace(path, text, strlen(text), error))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool lasts = (fd >= 0 && fsync(fd) == 0) || error_from_errno(error, "cannot write %s", path);
    close(fd);
    return lasts;
}

static void adopt(struct blocks *blocks, json_t *all)
{
    pthread_mutex_lock(&blocks->lock);
    json_decref(blocks->list);
    blocks->list = index_blocks(all);
    blocks->stamp = stamp_of_path(blocks->path);
    pthread_mutex_unlock(&blocks->lock);
}

/* Returns the blocks that do not cover the fingerprints, and adds the others to `taken` unless
 * NULL. */
static json_t *read_without(struct blocks *blocks, const struct fingerprints *fingerprints,
                            json_t *taken, struct kiln_error *error)
{
    json_auto_t *list = blocks_read(blocks, error);
    json_t *kept = list ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(blocks_all(list)); i++) {
        json_t *block = json_array_get(blocks_all(list), i);
        json_array_append(block_covers(block, fingerprints) ? taken : kept, block);
    }
    return kept;
}

bool blocks_add(struct blocks *blocks, json_t *block, struct kiln_error *error)
{
    struct fingerprints same_key = {.of[FINGERPRINT_KEY] =
                                        block_fingerprints(block).of[FINGERPRINT_KEY]};
    pthread_mutex_lock(&blocks->change_lock);
    json_auto_t *all = read_without(blocks, &same_key, NULL, error);
    json_array_append(all, block);
    bool saved = all && save(blocks->path, all, error);
    if (all)
        adopt(blocks, all);
    pthread_mutex_unlock(&blocks->change_lock);
    return saved;
}

json_t *blocks_lift(struct blocks *blocks, const struct fingerprints *fingerprints,
                    struct kiln_error *error)
{
    json_auto_t *lifted = json_array();
    pthread_mutex_lock(&blocks->change_lock);
    json_auto_t *all = read_without(blocks, fingerprints, lifted, error);
    bool saved = all && (json_array_size(lifted) == 0 || save(blocks->path, all, error));
    if (saved)
        adopt(blocks, all);
    pthread_mutex_unlock(&blocks->change_lock);
    return saved ? json_incref(lifted) : NULL;
}
