#include "daemon/request/memo.h"

#include "cache/keys/watch.h"
#include "client/base/memory.h"

#include <string.h>
#include <uthash.h>

enum {
    MAX_BYTES = 16 << 20,
    MAX_KEY_BYTES = 256 << 10
};

struct note {
    struct reply *reply;
    struct memo_basis basis;
    size_t bytes;
    UT_hash_handle hh;
    char key[]; /* The context's id, the spec's size, the spec, then its folder. */
};

struct memo {
    struct cache *cache;
    struct note *notes; /* The oldest first. */
    size_t bytes;
    char key[MAX_KEY_BYTES];
};

void memo_basis_add_key(struct memo_basis *basis, const struct digest *key)
{
    if (basis->key_count < MEMO_MAX_KEYS)
        basis->keys[basis->key_count++] = *key;
    else
        basis->holds = false;
}

struct memo *memo_new(struct cache *cache)
{
    struct memo *memo = must_alloc(sizeof *memo);
    memo->cache = cache;
    return memo;
}

static void drop(struct memo *memo, struct note *note)
{
    HASH_DEL(memo->notes, note);
    memo->bytes -= note->bytes;
    reply_unref(note->reply);
    free(note);
}

void memo_free(struct memo *memo)
{
    while (memo->notes)
        drop(memo, memo->notes);
    free(memo);
}

static size_t size_of_key(const struct wire_frame *request)
{
    return 2 * sizeof(uint64_t) + request->json_size + request->data_size;
}

/* Leaves the key in the memo's buffer. */
static struct note *find(struct memo *memo, const struct context *context,
                         const struct wire_frame *request)
{
    const uint64_t head[] = {context->id, request->json_size};
    char *end = mempcpy(memo->key, head, sizeof head);
    end = mempcpy(end, request->json, request->json_size);
    memcpy(end, request->data, request->data_size);
    struct note *note = NULL;
    HASH_FIND(hh, memo->notes, memo->key, size_of_key(request), note);
    return note;
}

struct reply *memo_find(struct memo *memo, const struct context *context,
                        const struct wire_frame *request)
{
    struct note *note = size_of_key(request) <= MAX_KEY_BYTES ? find(memo, context, request) : NULL;
    if (!note || note->basis.epoch != cache_epoch(memo->cache) ||
        !watch_holds(note->basis.generation))
        return NULL;
    for (size_t i = 0; i < note->basis.key_count; i++)
        cache_note_use(memo->cache, &note->basis.keys[i]);
    return note->reply;
}

void memo_add(struct memo *memo, const struct context *context, const struct wire_frame *request,
              struct reply *reply, const struct memo_basis *basis)
{
    size_t key_size = size_of_key(request);
    size_t bytes = sizeof(struct note) + key_size + reply->json_size +
                   (reply->entry ? reply->entry->code.size : 0);
    if (!basis->holds || reply->tier > TIER_BUNDLE || key_size > MAX_KEY_BYTES ||
        bytes > MAX_BYTES / 4)
        return;
    struct note *note = find(memo, context, request);
    if (note)
        drop(memo, note);
    while (memo->notes && memo->bytes + bytes > MAX_BYTES)
        drop(memo, memo->notes);

    note = must_alloc(sizeof *note + key_size);
    note->reply = reply_ref(reply);
    note->basis = *basis;
    note->bytes = bytes;
    memcpy(note->key, memo->key, key_size);
    HASH_ADD_KEYPTR(hh, memo->notes, note->key, key_size, note);
    memo->bytes += bytes;
}
