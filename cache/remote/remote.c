#include "cache/remote/state.h"

#include "client/base/base.h"

enum { WRITER_THREADS = 4 };

struct remote *remote_open(const struct remote_options *options)
{
    struct remote *remote = must_alloc(sizeof *remote);
    remote->store.options = options;
    remote->store.pool = connection_pool_new(options);
    remote->leases = leases_new(options, remote->store.pool);
    remote->writers = thread_pool_new(WRITER_THREADS);
    for (size_t i = 0; i < REMOTE_INDEX_LOCKS; i++)
        pthread_mutex_init(&remote->index_locks[i], NULL);
    return remote;
}

void remote_give_up_at(struct remote *remote, int64_t deadline_ms)
{
    connection_pool_give_up_at(remote->store.pool, deadline_ms);
}

void remote_close(struct remote *remote)
{
    if (!remote)
        return;
    thread_pool_free(remote->writers);
    leases_free(remote->leases);
    connection_pool_free(remote->store.pool);
    for (size_t i = 0; i < REMOTE_INDEX_LOCKS; i++)
        pthread_mutex_destroy(&remote->index_locks[i]);
    free(remote);
}

bool remote_may_carry(const struct entry *entry)
{
    if (entry_failure(entry))
        return failure_class(entry_failure(entry))->remembered == REMEMBERED_UNTIL_INPUTS_CHANGE;
    return entry->kind == ENTRY_KERNEL && entry_code(entry).size > 0;
}

struct leases *remote_leases(const struct remote *remote)
{
    return remote->leases;
}

void remote_probe(struct remote *remote)
{
    struct value_name name = signed_store_name("index", &(struct digest){0});
    struct exchange get = {.verb = VERB_GET, .name = name.text};
    connection_pool_insist(remote->store.pool, &get);
    free(get.received.data);
}

json_t *remote_describe(struct remote *remote)
{
    const struct remote_options *options = remote->store.options;
    json_t *fields = json_pack("{s:o, s:b, s:b}", "url", text_to_json(options->public_url),
                               "read_only", options->read_only, "signed", options->secret != NULL);
    connection_pool_describe(remote->store.pool, fields);
    leases_describe(remote->leases, fields);
    json_object_set_new(fields, "hits", json_integer(remote->hits));
    json_object_set_new(fields, "refused", json_integer(remote->store.refused));
    json_object_set_new(fields, "writes", json_integer(remote->writes));
    json_object_set_new(fields, "pending_writes", json_integer(remote->pending_writes));
    json_object_set_new(fields, "lost_writes", json_integer(remote->lost_writes));
    return fields;
}
