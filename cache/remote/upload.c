/* Writing to the remote, in the background. */
#include "cache/remote/index.h"
#include "cache/remote/state.h"
#include "client/base/memory.h"

enum {
    MAX_PENDING_BYTES = 256 << 20,
    BYTES_BESIDE_CODE = 8 << 10 /* Roughly what the rest of an entry takes in memory. */
};

struct pending {
    struct remote *remote;
    struct upload upload;
};

static int64_t weigh(const struct entry *entry)
{
    return (int64_t)entry->code.size + BYTES_BESIDE_CODE;
}

static bool list_entry(struct remote *remote, const struct entry *entry)
{
    pthread_mutex_t *lock = &remote->index_locks[entry->request.bytes[0] % REMOTE_INDEX_LOCKS];
    pthread_mutex_lock(lock);
    bool listed = index_add(&remote->vault, entry);
    pthread_mutex_unlock(lock);
    return listed;
}

/* The index goes last, so whoever finds a row finds what it names. */
static void write_entry(struct remote *remote, const struct upload *upload)
{
    struct vault *vault = &remote->vault;
    const struct entry *entry = upload->entry;
    json_auto_t *rows =
        upload->only_if_unlisted ? index_read(vault, &entry->request, &entry->target) : NULL;
    if (index_lists(rows, entry))
        return;
    bool written = vault_put(vault, vault_name("system", &entry->system),
                             blob_pack_json(upload->system_facts)) &&
                   vault_put(vault, vault_name("entry", &entry->key), entry_pack(entry)) &&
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
    json_decref(upload->system_facts);
}

static bool admit(struct remote *remote, const struct upload *upload)
{
    if (!upload->entry || !upload->system_facts || remote->vault.options->read_only ||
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
    *pending = (struct pending){remote, *upload};
    pending->upload.entry = admitted ? entry_ref(upload->entry) : NULL;
    /* A copy, since jansson does not order one thread's reads before another's last release. */
    pending->upload.system_facts = admitted ? must(json_deep_copy(upload->system_facts)) : NULL;
    crew_add(remote->writers, write_pending, pending);
}

void remote_flush(struct remote *remote)
{
    crew_wait(remote->writers);
}
