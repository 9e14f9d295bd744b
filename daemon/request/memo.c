#include "daemon/request/memo.h"

#include "cache/keys/watch.h"
#include "daemon/runtime/context.h"

enum { MAX_BYTES = 16 << 20, MAX_KEY_BYTES = 256 << 10 };

struct item {
    struct reply *reply;
    struct memo_basis basis;
    size_t bytes;
    UT_hash_handle hh;
    char key[]; /* The context's id, the spec's size, the spec, and then its folder. */
};

struct memo {
    struct cache *cache;
    struct item *items; /* A hash table, in which the oldest item comes first. */
    size_t bytes;
    char key[MAX_KEY_BYTES];
};

void memo_basis_begin(struct memo_basis *basis, const struct cache *cache)
{
    *basis = (struct memo_basis){.generation = watch_refresh(), .epoch = cache->epoch};
    basis->file_accesses = file_accesses;
}

void memo_basis_declare(struct memo_basis *basis, const struct entry *entry)
{
    /* An entry that expires rests on the clock, which a basis has no way to declare. */
    if (entry->expires_ms == 0 && basis->entry_count < MEMO_MAX_ENTRIES)
        basis->entries[basis->entry_count++] = entry->key;
}

void memo_basis_finish(struct memo_basis *basis, size_t pieces)
{
    basis->is_complete = basis->entry_count == pieces && basis->file_accesses == file_accesses;
}

struct memo *memo_new(struct cache *cache)
{
    struct memo *memo = must_alloc(sizeof *memo);
    memo->cache = cache;
    return memo;
}

static void drop(struct memo *memo, struct item *item)
{
    HASH_DEL(memo->items, item);
    memo->bytes -= item->bytes;
    reply_unref(item->reply);
    free(item);
}

void memo_free(struct memo *memo)
{
    while (memo->items)
        drop(memo, memo->items);
    free(memo);
}

static size_t size_of_key(const struct wire_frame *request)
{
    return 2 * sizeof(uint64_t) + request->json_size + request->data_size;
}

/* Builds the request's key in the memo's buffer, where it stays, and looks it up. */
static struct item *find(struct memo *memo, const struct context *context,
                         const struct wire_frame *request)
{
    const uint64_t head[] = {context->id, request->json_size};
    char *end = mempcpy(memo->key, head, sizeof head);
    end = mempcpy(end, request->json, request->json_size);
    memcpy(end, request->data, request->data_size);
    struct item *item = NULL;
    HASH_FIND(hh, memo->items, memo->key, size_of_key(request), item);
    return item;
}

struct reply *memo_find(struct memo *memo, const struct context *context,
                        const struct wire_frame *request)
{
    struct item *item = size_of_key(request) <= MAX_KEY_BYTES ? find(memo, context, request) : NULL;
    if (!item || item->basis.epoch != memo->cache->epoch || !watch_holds(item->basis.generation))
        return NULL;
    for (size_t i = 0; i < item->basis.entry_count; i++)
        cache_note_use(memo->cache, &item->basis.entries[i]);
    return item->reply;
}

void memo_add(struct memo *memo, const struct context *context, const struct wire_frame *request,
              struct reply *reply, const struct memo_basis *basis)
{
    size_t key_size = size_of_key(request);
    size_t bytes = sizeof(struct item) + key_size + reply->json_size +
                   (reply->entry ? entry_code(reply->entry).size : 0);
    if (!basis->is_complete || key_size > MAX_KEY_BYTES || bytes > MAX_BYTES / 4)
        return;
    struct item *item = find(memo, context, request);
    if (item)
        drop(memo, item);
    while (memo->items && memo->bytes + bytes > MAX_BYTES)
        drop(memo, memo->items);

    item = must_alloc(sizeof *item + key_size);
    item->reply = reply_ref(reply);
    item->basis = *basis;
    item->bytes = bytes;
    memcpy(item->key, memo->key, key_size);
    HASH_ADD_KEYPTR(hh, memo->items, item->key, key_size, item);
    memo->bytes += bytes;
}
