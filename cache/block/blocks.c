#include "cache/block/blocks.h"

#include "cache/keys/watch.h"

#include <fcntl.h>

#define BLOCKS_FILE "blocks.json"

/* ---- One block ---- */

static json_t *write_fingerprint(const void *fingerprint)
{
    return fingerprint_is_known(fingerprint) ? digest_to_json(fingerprint) : NULL;
}

static bool read_fingerprint(const json_t *json, void *fingerprint, struct kiln_error *error)
{
    (void)error;
    if (!digest_from_hex(json_string_value(json), fingerprint))
        memset(fingerprint, 0, sizeof(struct digest));
    return true;
}

static const struct codec fingerprint_codec =
    CUSTOM_CODEC(struct digest, write_fingerprint, read_fingerprint);

#define BLOCK struct block
const struct codec block_codec = STRUCT_CODEC(
    BLOCK, {"key", offsetof(BLOCK, fingerprints.of[FINGERPRINT_KEY]), &fingerprint_codec, false},
    {"kernel", offsetof(BLOCK, fingerprints.of[FINGERPRINT_KERNEL]), &fingerprint_codec, false},
    {"code", offsetof(BLOCK, fingerprints.of[FINGERPRINT_CODE]), &fingerprint_codec, false},
    MEMBER(BLOCK, class), MEMBER(BLOCK, message), MEMBER(BLOCK, created_ms), MEMBER(BLOCK, arch),
    MEMBER(BLOCK, name), {"template", offsetof(BLOCK, family), &text_codec, false},
    MEMBER(BLOCK, variant), MEMBER(BLOCK, settings));
const struct codec block_list_codec = LIST_CODEC(&block_codec);

static bool block_covers(const struct block *block, const struct fingerprints *fingerprints)
{
    for (enum fingerprint i = 0; i < FINGERPRINT_COUNT; i++) {
        const struct digest *own = &block->fingerprints.of[i];
        if (fingerprint_is_known(own) && digest_equals(own, &fingerprints->of[i]))
            return true;
    }
    return false;
}

void block_explain(const struct block *block, struct kiln_error *error)
{
    bool is_mismatch = failure_class_find(block->class) == KILN_MISMATCH;
    const char *plain = is_mismatch ? "it failed verification" : "it was switched off";
    error_set(error, is_mismatch ? KILN_MISMATCH : KILN_BLOCKED,
              "%.900s; 'kiln unblock %.12s' serves it again",
              block->message && *block->message ? block->message : plain,
              digest_to_hex(&block->fingerprints.of[FINGERPRINT_KEY]).text);
}

/* ---- A list of blocks ---- */

/* One item of a hash table from each known fingerprint to the newest block that has it. */
struct block_index {
    size_t position;
    struct digest fingerprint;
    UT_hash_handle hh;
};

static struct block_list *new_list(void)
{
    struct block_list *list = must_alloc(sizeof *list);
    atomic_init(&list->references, 1);
    return list;
}

static struct block_list *share(struct block_list *list)
{
    if (list)
        atomic_fetch_add(&list->references, 1);
    return list;
}

void block_list_release(struct block_list **list)
{
    if (!*list || atomic_fetch_sub(&(*list)->references, 1) > 1)
        return;
    struct block_index *item = (*list)->index;
    HASH_CLEAR(hh, (*list)->index);
    for (struct block_index *next; item; item = next) {
        next = item->hh.next;
        free(item);
    }
    codec_clear(&block_list_codec, *list);
    free(*list);
}

/* Adds a copy of the block to a list that is not shared yet. */
static void append(struct block_list *list, const struct block *block)
{
    size_t position = list->count;
    struct block *copy = APPEND(list->items, list->count, (struct block){0});
    codec_copy(&block_codec, block, copy);
    for (enum fingerprint i = 0; i < FINGERPRINT_COUNT; i++) {
        if (!fingerprint_is_known(&block->fingerprints.of[i]))
            continue;
        struct block_index *item = must_alloc(sizeof *item);
        struct block_index *replaced = NULL;
        *item = (struct block_index){position, .fingerprint = block->fingerprints.of[i]};
        HASH_REPLACE(hh, list->index, fingerprint, sizeof(struct digest), item, replaced);
        free(replaced);
    }
}

const struct block *block_list_find(const struct block_list *list,
                                    const struct fingerprints *fingerprints)
{
    struct block_index *item = NULL;
    for (enum fingerprint i = 0; i < FINGERPRINT_COUNT && !item; i++)
        HASH_FIND(hh, list->index, &fingerprints->of[i], sizeof(struct digest), item);
    return item ? &list->items[item->position] : NULL;
}

struct block_list *block_list_load(const char *cache_folder, struct kiln_error *error)
{
    AUTO_FREE char *path = must_format("%s/" BLOCKS_FILE, cache_folder);
    if (stamp_of_watched_path(path).kind != STAMP_FILE)
        return new_list();
    json_auto_t *file = fields_read(path, NULL);
    const json_t *array = json_object_get(file, "blocks");
    AUTO_BLOCK_LIST *list = new_list();
    for (size_t i = 0; i < json_array_size(array); i++) {
        /* A block needs only its key, so one that was written by hand holds despite a bad label. */
        struct block block = {0};
        codec_read(&block_codec, json_array_get(array, i), &block, NULL);
        if (fingerprint_is_known(&block.fingerprints.of[FINGERPRINT_KEY]))
            append(list, &block);
        codec_clear(&block_codec, &block);
    }
    if (json_is_array(array) && list->count == json_array_size(array))
        return share(list);
    error_set(error, KILN_IO_ERROR,
              "%s cannot be read as a list of blocked kernels; repair it, or remove it to lift "
              "every block",
              path);
    return NULL;
}

/* ---- The daemon's view of the file ---- */

struct block_list *blocks_read(struct blocks *blocks, struct kiln_error *error)
{
    uint64_t generation = watch_refresh();
    pthread_mutex_lock(&blocks->lock);
    if (!blocks->list || blocks->generation != generation) {
        AUTO_FREE char *path = must_format("%s/" BLOCKS_FILE, blocks->cache_folder);
        struct stamp stamp = watch_path(path);
        if (!blocks->list || !stamp_equals(&stamp, &blocks->stamp)) {
            block_list_release(&blocks->list);
            blocks->list = block_list_load(blocks->cache_folder, error);
        }
        blocks->stamp = stamp;
        blocks->generation = generation;
    }
    struct block_list *list = share(blocks->list);
    pthread_mutex_unlock(&blocks->lock);
    return list;
}

static bool save(const char *path, const struct block_list *list, struct kiln_error *error)
{
    json_auto_t *file = json_pack("{s:o}", "blocks", codec_write(&block_list_codec, list));
    AUTO_FREE char *text = must(json_dumps(file, JSON_INDENT(2)));
    if (!file_replace(path, text, strlen(text), error))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool synced = (fd >= 0 && fsync(fd) == 0) || error_from_errno(error, "cannot write %s", path);
    close(fd);
    return synced;
}

/* Lifts the blocks that cover the fingerprints, and adds one unless that is NULL. */
static struct block_list *change(struct blocks *blocks, const struct fingerprints *fingerprints,
                                 const struct block *added, struct kiln_error *error)
{
    pthread_mutex_lock(&blocks->change_lock);
    AUTO_BLOCK_LIST *before = blocks_read(blocks, error);
    AUTO_BLOCK_LIST *after = new_list();
    AUTO_BLOCK_LIST *lifted = new_list();
    for (size_t i = 0; before && i < before->count; i++)
        append(block_covers(&before->items[i], fingerprints) ? lifted : after, &before->items[i]);
    if (added)
        append(after, added);

    AUTO_FREE char *path = must_format("%s/" BLOCKS_FILE, blocks->cache_folder);
    bool is_same = !added && lifted->count == 0;
    bool is_saved = before && (is_same || save(path, after, error));
    if (is_saved || (before && added)) {
        pthread_mutex_lock(&blocks->lock);
        block_list_release(&blocks->list);
        blocks->list = share(after);
        blocks->stamp = stamp_of_path(path);
        pthread_mutex_unlock(&blocks->lock);
    }
    pthread_mutex_unlock(&blocks->change_lock);
    return is_saved ? share(lifted) : NULL;
}

bool blocks_add(struct blocks *blocks, const struct block *block, struct kiln_error *error)
{
    struct fingerprints same_key = {.of[FINGERPRINT_KEY] = block->fingerprints.of[FINGERPRINT_KEY]};
    AUTO_BLOCK_LIST *replaced = change(blocks, &same_key, block, error);
    return replaced != NULL;
}

struct block_list *blocks_lift(struct blocks *blocks, const struct fingerprints *fingerprints,
                               struct kiln_error *error)
{
    return change(blocks, fingerprints, NULL, error);
}
