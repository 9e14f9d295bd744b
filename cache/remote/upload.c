/* Writing to the remote, in the background. */
#include "cache/remote/index.h"
#include "cache/remote/state.h"
#include "client/base/base.h"

enum {
    MAX_PENDING_BYTES = 256 << 20,
    BYTES_BESIDE_CODE = 8 << 10 /* Roughly what the rest of an entry takes in memory. */
};

struct pending {
    struct remote *remote;
    struct upload upload;
    struct string_map system_facts; /* The upload points to this copy. */
};

static int64_t weigh(const struct entry *entry)
{
    return (int64_t)entry_code(entry).size + BYTES_BESIDE_CODE;
}

static bool list_entry(struct remote *remote, const struct entry *entry)
{
    pthread_mutex_t *lock = &remote->index_locks[entry->request.bytes[0] % REMOTE_INDEX_LOCKS];
    pthread_mutex_lock(lock);
    bool listed = index_add(&remote->store, entry);
    pthread_mutex_unlock(lock);
    return listed;
}

/* The index goes last, so whoever finds a row finds what it names. */
static void write_entry(struct remote *remote, const struct upload *upload)
{
    struct signed_store *store = &remote->store;
    const struct entry *entry = upload->entry;
    json_auto_t *rows =
        upload->only_if_unlisted ? index_read(store, &entry->request, &entry->target) : NULL;
    if (index_lists(rows, entry))
        return;
    bool written =
        signed_store_put(store, signed_store_name("system", &entry->system),
                         blob_pack_facts(upload->system_facts)) &&
        signed_store_put(store, signed_store_name("entry", &entry->key), entry_pack(entry)) &&
        list_entry(remote, entry);
    remote->writes += written;
    remote->lost_writes += !written;
}

static void write_pending(void *data)
{
    AUTO_FREE struct pending *pending = data;
    struct upload *upload = &pending->upload;
    if (upload->entry) {
        write_entry(pending->remote, upload);
        pending->remote->pending_bytes -= weigh(upload->entry);
        pending->remote->pending_writes--;
    }
    lease_release(upload->lease);
    entry_unref(upload->entry);
    map_clear(&pending->system_facts);
}

static bool admit(struct remote *remote, const struct upload *upload)
{
    if (!upload->entry || !upload->system_facts || remote->store.options->read_only ||
        !remote_may_carry(upload->entry))
        return false;
    if (remote->pending_bytes + weigh(upload->entry) > MAX_PENDING_BYTES) {
        remote->lost_writes++;
        return false;
    }
    remote->pending_bytes += weigh(upload->entry);
    remote->pending_writes++;
    return true;
}

void remote_upload(struct remote *remote, const struct upload *upload)
{
    bool admitted = admit(remote, upload);
    if (!admitted && !upload->lease)
        return;
    struct pending *pending = must_alloc(sizeof *pending);
    *pending = (struct pending){remote, .upload = *upload};
    pending->upload.entry = admitted ? entry_ref(upload->entry) : NULL;
    pending->upload.system_facts = &pending->system_facts;
    if (admitted)
        map_set_all(&pending->system_facts, upload->system_facts);
    thread_pool_add(remote->writers, write_pending, pending);
}

void remote_flush(struct remote *remote)
{
    thread_pool_wait(remote->writers);
}
