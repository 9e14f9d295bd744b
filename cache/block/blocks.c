#include "cache/block/blocks.h"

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
    MEMBER(BLOCK, variant), MEMBER(BLOCK, settings), OPTIONAL(BLOCK, inputs));
const struct codec block_list_codec = LIST_CODEC(&block_codec);

/* A block needs only its key, so one that was written by hand holds despite a bad label. */
struct block block_from_json(const json_t *record)
{
    struct block block = {0};
    codec_read(&block_codec, record, &block, NULL);
    return block;
}

bool block_covers(const struct block *block, const struct fingerprints *fingerprints)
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

struct block_list *block_list_new(void)
{
    struct block_list *list = must_alloc(sizeof *list);
    atomic_init(&list->references, 1);
    return list;
}

struct block_list *block_list_share(struct block_list *list)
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

static void index_last_block(struct block_list *list)
{
    size_t position = list->count - 1;
    const struct block *block = &list->items[position];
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

static bool has_block(const struct block_list *list, const struct block *block)
{
    struct fingerprints key = {.of[FINGERPRINT_KEY] = block->fingerprints.of[FINGERPRINT_KEY]};
    const struct block *found = block_list_find(list, &key);
    return found && memcmp(&found->fingerprints, &block->fingerprints, sizeof key) == 0;
}

bool block_list_add(struct block_list *list, const json_t *record)
{
    struct block block = block_from_json(record);
    if (has_block(list, &block)) {
        codec_clear(&block_codec, &block);
        return false;
    }
    APPEND(list->items, list->count, block);
    index_last_block(list);
    return true;
}

void block_list_add_all(struct block_list *list, const json_t *records)
{
    for (size_t i = 0; i < json_array_size(records); i++)
        block_list_add(list, json_array_get(records, i));
}
