/* The server holds three kinds of value. An entry is stored under its key, and its system facts
 * under their digest. An index lists the entries of one request for one processor, so that a search
 * can choose among them before it fetches one. No value is trusted for the name that it has. */
#include "cache/remote/remote.h"

#include "cache/remote/connection_pool.h"
#include "cache/remote/thread_pool.h"
#include "client/base/log.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <pthread.h>

enum {
    WRITER_THREADS = 4,
    INDEX_LOCKS = 16,
    MAX_INDEX_ROWS = 16,
    MAX_PENDING_BYTES = 256 << 20,
    BYTES_BESIDE_CODE = 8 << 10, /* Roughly what the rest of an entry takes in memory. */
};

struct remote {
    const struct remote_options *options;
    struct connection_pool *pool;
    struct leases *leases;
    struct thread_pool *writers;
    pthread_mutex_t index_locks[INDEX_LOCKS]; /* These keep two writers from losing a row. */
    struct remote_counters counters;
    _Atomic int64_t pending_bytes; /* The memory that queued uploads hold. */
};

struct remote *remote_open(const struct remote_options *options)
{
    struct remote *remote = must_alloc(sizeof *remote);
    remote->options = options;
    remote->pool = connection_pool_new(options, &remote->counters);
    remote->leases = leases_new(options, remote->pool, &remote->counters);
    remote->writers = thread_pool_new(WRITER_THREADS);
    for (size_t i = 0; i < INDEX_LOCKS; i++)
        pthread_mutex_init(&remote->index_locks[i], NULL);
    return remote;
}

void remote_give_up_at(struct remote *remote, int64_t deadline_ms)
{
    connection_pool_give_up_at(remote->pool, deadline_ms);
}

void remote_close(struct remote *remote)
{
    if (!remote)
        return;
    thread_pool_free(remote->writers);
    leases_free(remote->leases);
    connection_pool_free(remote->pool);
    for (size_t i = 0; i < INDEX_LOCKS; i++)
        pthread_mutex_destroy(&remote->index_locks[i]);
    free(remote);
}

struct leases *remote_leases(const struct remote *remote)
{
    return remote->leases;
}

/* Machines share objects, and failures that would be the same anywhere. Other entries are local. */
static bool is_shareable(const struct entry *entry)
{
    if (entry_failure(entry))
        return failure_class(entry_failure(entry))->remembered == REMEMBERED_UNTIL_INPUTS_CHANGE;
    return entry->kind == ENTRY_KERNEL && entry_code(entry).size > 0;
}

/* ---- Signed values. The server holds a signature, and then the blob that it covers. ---- */

/* The signature covers the name too, so one value cannot be passed off as another. */
static struct digest sign(const char *secret, struct value_name name, const struct blob *value)
{
    struct digest signature = {0};
    if (!secret)
        return signature;
    struct digest contents = digest_of_bytes(value->data, value->size);
    AUTO_FREE char *message = must_format("%s %s", name.text, digest_to_hex(&contents).text);
    must(HMAC(EVP_sha256(), secret, (int)strlen(secret), (const unsigned char *)message,
              strlen(message), signature.bytes, NULL));
    return signature;
}

/* Counts and logs a value that failed a check. */
static void refuse(struct remote *remote, struct value_name name, const char *why)
{
    remote->counters.refused++;
    log_line("remote %s: refused %s: %s", remote->options->public_url, name.text, why);
}

/* Returns whether the server answered. The value has no data if it is absent or was refused.
 * Otherwise its digest and signature are good, so it is safe to unpack, and the caller frees it. */
static bool get_value(struct remote *remote, struct value_name name, struct blob *value)
{
    struct exchange get = {.verb = VERB_GET, .name = name};
    bool answered = connection_pool_exchange(remote->pool, &get);
    AUTO_FREE char *stored = get.received.text;
    *value = (struct blob){0};
    if (!stored)
        return answered;

    const char *secret = remote->options->secret;
    size_t signature_size = MIN(get.received.size, DIGEST_BYTES);
    struct blob blob = {stored + signature_size, get.received.size - signature_size};
    if (!blob_is_intact(blob.data, blob.size))
        refuse(remote, name, "it is damaged");
    else if (secret && CRYPTO_memcmp(sign(secret, name, &blob).bytes, stored, DIGEST_BYTES) != 0)
        refuse(remote, name, "it is not signed with this KILN_REMOTE_SECRET");
    else
        *value = (struct blob){must_copy_bytes(blob.data, blob.size), blob.size};
    return true;
}

/* Signs a value, sends it and frees it. */
static bool put_value(struct remote *remote, struct value_name name, struct blob value)
{
    struct digest signature = sign(remote->options->secret, name, &value);
    AUTO_FREE char *stored = must_resize(value.data, DIGEST_BYTES + value.size, 1);
    memmove(stored + DIGEST_BYTES, stored, value.size);
    memcpy(stored, signature.bytes, DIGEST_BYTES);
    struct exchange put = {VERB_PUT, name, .sent = {stored, DIGEST_BYTES + value.size}};
    bool done = connection_pool_exchange(remote->pool, &put);
    free(put.received.text);
    return done;
}

/* ---- Indexes ---- */

/* A row says enough about an entry to judge it without fetching it, but is only a hint. */
struct index_row {
    struct digest key, toolchain, system;
    char *arch;
    struct string_map files;
    int64_t code_object_version;
    char *failure; /* The name of the failure's class, or NULL for an object. */
    int64_t compile_ms;
};

/* The newest row comes first. */
struct index {
    struct index_row *items;
    size_t count;
};

#define ROW struct index_row
static const struct codec row_codec =
    STRUCT_CODEC(ROW, MEMBER_AS(ROW, key, &digest_codec), MEMBER(ROW, arch),
                 MEMBER_AS(ROW, toolchain, &digest_codec), MEMBER_AS(ROW, system, &digest_codec),
                 MEMBER(ROW, files), MEMBER(ROW, code_object_version), OPTIONAL(ROW, failure),
                 MEMBER(ROW, compile_ms));
static const struct codec index_codec = LIST_CODEC(&row_codec);

static struct value_name index_name(const struct digest *request, const struct target *target)
{
    json_auto_t *pair = json_pack("[o, s]", digest_to_json(request), target->arch->name);
    struct digest digest = digest_of_json(pair);
    return value_name("index", &digest);
}

/* Returns whether the server answered. The index is empty if it is absent or was refused. */
static bool read_index(struct remote *remote, struct value_name name, struct index *index)
{
    struct blob packed;
    bool answered = get_value(remote, name, &packed);
    *index = (struct index){0};
    if (!packed.data)
        return answered;
    json_auto_t *rows = blob_unpack_json(packed.data, packed.size);
    free(packed.data);
    if (!json_is_array(rows) || json_array_size(rows) > MAX_INDEX_ROWS) {
        refuse(remote, name, "it is no index");
        return true;
    }
    /* A row that makes no sense is skipped, and the other rows still count. */
    index->items = must_alloc(MAX_INDEX_ROWS * sizeof *index->items);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct index_row *row = &index->items[index->count];
        if (codec_read(&row_codec, json_array_get(rows, i), row, NULL) && row->arch)
            index->count++;
        else
            codec_clear(&row_codec, row);
    }
    return true;
}

static bool is_in_index(struct remote *remote, const struct entry *entry)
{
    struct index index;
    read_index(remote, index_name(&entry->request, &entry->target), &index);
    bool is_listed = false;
    for (size_t i = 0; i < index.count && !is_listed; i++)
        is_listed = digest_equals(&index.items[i].key, &entry->key);
    codec_clear(&index_codec, &index);
    return is_listed;
}

/* The row borrows from the entry. */
static struct index_row row_of_entry(const struct entry *entry)
{
    return (struct index_row){
        .key = entry->key,
        .toolchain = entry->toolchain,
        .system = entry->system,
        .arch = (char *)entry->target.id,
        .files = entry->files,
        .code_object_version = entry->report.code_object_version,
        .failure = entry_failure(entry) ? (char *)kiln_class_name(entry_failure(entry)) : NULL,
        .compile_ms = entry->compile_ms,
    };
}

/* If two machines add to one index within a round trip, one of the two rows may be lost. */
static bool add_to_index(struct remote *remote, const struct entry *entry)
{
    struct value_name name = index_name(&entry->request, &entry->target);
    pthread_mutex_t *lock = &remote->index_locks[entry->request.bytes[0] % INDEX_LOCKS];
    pthread_mutex_lock(lock);
    struct index earlier;
    bool answered = read_index(remote, name, &earlier);

    struct index_row rows[MAX_INDEX_ROWS] = {row_of_entry(entry)};
    struct index index = {rows, 1};
    for (size_t i = 0; i < earlier.count && index.count < MAX_INDEX_ROWS; i++) {
        if (!digest_equals(&earlier.items[i].key, &entry->key))
            rows[index.count++] = earlier.items[i];
    }
    json_auto_t *json = codec_write(&index_codec, &index);
    bool added = answered && put_value(remote, name, blob_pack_json(json));
    pthread_mutex_unlock(lock);
    codec_clear(&index_codec, &earlier);
    return added;
}

/* ---- Reading ---- */

/* Shows a row to the query's judge, in the form of an entry with no inputs and no code. */
static bool offer_row(struct query *query, const struct index_row *row)
{
    struct target target;
    if (!target_parse(row->arch, &target, NULL))
        return false;
    struct entry *entry = entry_new();
    entry->key = row->key;
    entry->request = query->request;
    entry->target = target;
    entry->toolchain = row->toolchain;
    entry->system = row->system;
    map_set_all(&entry->files, &row->files);
    entry->report.code_object_version = row->code_object_version;
    entry->report.reason.class = failure_class_find(row->failure);
    return query_offer(query, entry);
}

/* Returns the best of the rows that promise a better fit than the query has, or NULL. */
static struct index_row *find_best_row(const struct index *index, const struct query *query)
{
    struct query trial = *query;
    trial.best = NULL;
    struct index_row *best = NULL;
    for (size_t i = 0; i < index->count; i++) {
        if (offer_row(&trial, &index->items[i]))
            best = &index->items[i];
    }
    entry_unref(trial.best);
    return best;
}

static struct entry *fetch_entry(struct remote *remote, const struct index_row *row)
{
    struct value_name name = value_name("entry", &row->key);
    struct blob packed;
    get_value(remote, name, &packed);
    if (!packed.data)
        return NULL;
    struct entry *entry = entry_unpack(packed.data, packed.size);
    free(packed.data);
    if (entry && digest_equals(&entry->key, &row->key) && is_shareable(entry)) {
        entry->compile_ms =
            row->compile_ms > 0 && row->compile_ms <= INT32_MAX ? row->compile_ms : 0;
        return entry;
    }
    refuse(remote, name, "it is not the entry of that key");
    entry_unref(entry);
    return NULL;
}

void remote_search(struct remote *remote, struct query *query)
{
    struct index index;
    read_index(remote, index_name(&query->request, query->target), &index);
    bool found = false;
    for (struct index_row *row; !found && (row = find_best_row(&index, query));) {
        struct entry *entry = fetch_entry(remote, row);
        found = entry && query_offer(query, entry);
        codec_clear(&row_codec, row); /* An empty row has no target, so it is not chosen again. */
    }
    remote->counters.hits += found;
    codec_clear(&index_codec, &index);
}

bool remote_system_facts(struct remote *remote, const struct digest *system,
                         struct string_map *facts)
{
    struct value_name name = value_name("system", system);
    struct blob packed;
    get_value(remote, name, &packed);
    AUTO_FREE char *bytes = packed.data;
    bool found = bytes && blob_unpack_facts(bytes, packed.size, system, facts);
    if (bytes && !found)
        refuse(remote, name, "it does not match its digest");
    return found;
}

/* ---- Writing, on the writer threads ---- */

struct queued_upload {
    struct remote *remote;
    struct entry *entry; /* NULL if there is only a lease to release. */
    struct string_map system_facts;
    bool only_if_unlisted;
    struct lease *lease;
};

static int64_t bytes_in_memory(const struct entry *entry)
{
    return (int64_t)entry_code(entry).size + BYTES_BESIDE_CODE;
}

/* The index is written last, so that whoever finds a row also finds the values that it names. */
static void write_entry(struct remote *remote, const struct entry *entry,
                        const struct string_map *system_facts)
{
    bool written =
        put_value(remote, value_name("system", &entry->system), blob_pack_facts(system_facts)) &&
        put_value(remote, value_name("entry", &entry->key), entry_pack(entry)) &&
        add_to_index(remote, entry);
    remote->counters.writes += written;
    remote->counters.lost_writes += !written;
}

static void run_upload(void *data)
{
    AUTO_FREE struct queued_upload *upload = data;
    struct remote *remote = upload->remote;
    if (upload->entry) {
        if (!upload->only_if_unlisted || !is_in_index(remote, upload->entry))
            write_entry(remote, upload->entry, &upload->system_facts);
        remote->pending_bytes -= bytes_in_memory(upload->entry);
        remote->counters.pending_writes--;
    }
    lease_release(upload->lease);
    entry_unref(upload->entry);
    map_clear(&upload->system_facts);
}

/* Returns whether the upload's entry is to be written, and if so counts it as pending. */
static bool admit(struct remote *remote, const struct upload *upload)
{
    if (!upload->entry || !upload->system_facts || remote->options->read_only ||
        !is_shareable(upload->entry))
        return false;
    if (remote->pending_bytes + bytes_in_memory(upload->entry) > MAX_PENDING_BYTES) {
        remote->counters.lost_writes++;
        return false;
    }
    remote->pending_bytes += bytes_in_memory(upload->entry);
    remote->counters.pending_writes++;
    return true;
}

void remote_upload(struct remote *remote, const struct upload *upload)
{
    bool admitted = admit(remote, upload);
    if (!admitted && !upload->lease)
        return;
    struct queued_upload *queued = must_alloc(sizeof *queued);
    *queued = (struct queued_upload){remote, .only_if_unlisted = upload->only_if_unlisted,
                                     .lease = upload->lease};
    if (admitted) {
        queued->entry = entry_ref(upload->entry);
        map_set_all(&queued->system_facts, upload->system_facts);
    }
    thread_pool_add(remote->writers, run_upload, queued);
}

void remote_flush(struct remote *remote)
{
    thread_pool_wait(remote->writers);
}

/* ---- State ---- */

void remote_probe(struct remote *remote)
{
    static const struct digest no_request;
    struct exchange get = {VERB_GET, value_name("index", &no_request), .is_probe = true};
    connection_pool_exchange(remote->pool, &get);
    free(get.received.text);
}

static json_t *write_counter(const void *value)
{
    return json_integer(*(const _Atomic int64_t *)value);
}

static const struct codec counter_codec = {.write = write_counter};

#define COUNTER(NAME) MEMBER_AS(struct remote_counters, NAME, &counter_codec)
static const struct codec counters_codec = STRUCT_CODEC(
    struct remote_counters, COUNTER(failures), COUNTER(round_trips), COUNTER(bytes_received),
    COUNTER(bytes_sent), COUNTER(leases_won), COUNTER(lease_waits), COUNTER(hits), COUNTER(refused),
    COUNTER(writes), COUNTER(pending_writes), COUNTER(lost_writes));

json_t *remote_describe(struct remote *remote)
{
    const struct remote_options *options = remote->options;
    struct kiln_error problem = {0};
    const char *state = connection_pool_state(remote->pool, &problem);
    json_t *fields = json_pack(
        "{s:o, s:b, s:b, s:s, s:o?}", "url", text_to_json(options->public_url), "read_only",
        options->read_only, "signed", options->secret != NULL, "state", state, "problem",
        problem.kind == KILN_CLASS_NONE ? NULL : text_to_json(problem.message));
    json_object_update_new(fields, codec_write(&counters_codec, &remote->counters));
    return fields;
}
