/* The server holds three kinds of value. An entry is stored under its key, and its system facts
 * under their digest. An index lists the entries of one request for one processor, so that a search
 * can choose among them before it fetches one. No value is trusted for the name that it has. */
#include "cache/entry/redact.h"
#include "cache/remote/delivery.h"
#include "cache/remote/state.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

enum {
    MAX_INDEX_ROWS = 16,
    MAX_PENDING_BYTES = 256 << 20,
    BYTES_BESIDE_CODE = 8 << 10, /* Roughly what the rest of an entry takes in memory. */
};

bool remote_shares_target(const struct remote *remote, const struct target *target)
{
    return target->arch->vendor != VENDOR_CPU || remote->options->secret;
}

/* Machines share objects, and failures that would be the same anywhere. Other entries are local. */
static bool is_shareable(const struct remote *remote, const struct entry *entry)
{
    if (!remote_shares_target(remote, &entry->target))
        return false;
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

/* Returns whether the server answered. The value is left empty if it is absent or was refused.
 * Otherwise its digest and signature are good, so it is safe to unpack, and the caller frees it. */
static bool get_value(struct remote *remote, struct value_name name, struct blob *value)
{
    struct exchange get = {.verb = VERB_GET, .name = name};
    bool answered = remote_exchange(remote, &get);
    AUTO_FREE char *stored = get.received.text;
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

/* Signs a value, sends it and frees it. `error` is left alone if a breaker is open. */
static bool put_value(struct remote *remote, struct value_name name, struct blob value,
                      struct kiln_error *error)
{
    if (!value.data)
        return error_set(error, KILN_IO_ERROR, "the entry cannot be packed");
    struct digest signature = sign(remote->options->secret, name, &value);
    AUTO_FREE char *stored = must_resize(value.data, DIGEST_BYTES + value.size, 1);
    memmove(stored + DIGEST_BYTES, stored, value.size);
    memcpy(stored, signature.bytes, DIGEST_BYTES);
    struct exchange put = {VERB_PUT, name, .sent = {stored, DIGEST_BYTES + value.size}};
    bool done = remote_exchange(remote, &put);
    free(put.received.text);
    if (!done)
        *error = put.error;
    return done;
}

/* ---- Indexes ---- */

/* A row holds enough of an entry to judge it without fetching it, but is only a hint. */
#define ENTRY struct entry
static const struct codec row_codec = STRUCT_CODEC(
    ENTRY, MEMBER_AS(ENTRY, key, &digest_codec), MEMBER_AS(ENTRY, toolchain, &digest_codec),
    MEMBER_AS(ENTRY, system, &digest_codec), MEMBER(ENTRY, files), MEMBER(ENTRY, compile_ms),
    {"code_object_version", offsetof(ENTRY, report.code_object_version), &integer_codec, false},
    {"failure", offsetof(ENTRY, report.reason.class), &class_codec, true});

static json_t *write_row(const struct entry *entry)
{
    json_t *row = codec_write(&row_codec, entry);
    json_object_set_new(row, "arch", json_string(entry->target.id));
    return row;
}

/* Returns the row as an entry that has no inputs and no code, or NULL if it makes no sense. */
static struct entry *read_row(const json_t *row, const struct digest *request)
{
    AUTO_ENTRY *entry = entry_new();
    entry->request = *request;
    bool makes_sense = codec_read(&row_codec, row, entry, NULL) &&
                       target_parse(json_get_string(row, "arch"), &entry->target, NULL);
    return makes_sense ? entry_ref(entry) : NULL;
}

static bool is_row_of(const json_t *row, const struct entry *entry)
{
    return text_equals(json_get_string(row, "key"), digest_to_hex(&entry->key).text);
}

static struct value_name index_name(const struct digest *request, const struct target *target)
{
    json_auto_t *pair = json_pack("[o, s]", digest_to_json(request), target->arch->name);
    struct digest digest = digest_of_json(pair);
    return value_name("index", &digest);
}

/* Returns the rows, the newest first, or NULL if the server did not answer. An index that is absent
 * or was refused has no rows. They stay JSON, so that those of a newer Kiln are written back. */
static json_t *read_index(struct remote *remote, struct value_name name)
{
    AUTO_BLOB packed = {0};
    if (!get_value(remote, name, &packed))
        return NULL;
    json_auto_t *rows = blob_unpack_json(packed.data, packed.size);
    if (json_is_array(rows) && json_array_size(rows) <= MAX_INDEX_ROWS)
        return json_incref(rows);
    if (packed.data)
        refuse(remote, name, "it is no index");
    return json_array();
}

static bool is_in_index(struct remote *remote, const struct entry *entry)
{
    json_auto_t *rows = read_index(remote, index_name(&entry->request, &entry->target));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (is_row_of(json_array_get(rows, i), entry))
            return true;
    }
    return false;
}

/* If two machines add to one index within a round trip, one of the two rows may be lost. */
static bool add_to_index(struct remote *remote, const struct entry *entry, struct kiln_error *error)
{
    struct value_name name = index_name(&entry->request, &entry->target);
    pthread_mutex_t *lock = &remote->index_locks[entry->request.bytes[0] % INDEX_LOCKS];
    pthread_mutex_lock(lock);
    json_auto_t *earlier = read_index(remote, name);
    json_auto_t *rows = json_pack("[o]", write_row(entry));
    for (size_t i = 0; i < json_array_size(earlier); i++) {
        if (json_array_size(rows) < MAX_INDEX_ROWS && !is_row_of(json_array_get(earlier, i), entry))
            json_array_append(rows, json_array_get(earlier, i));
    }
    bool added = earlier && put_value(remote, name, blob_pack_json(rows), error);
    pthread_mutex_unlock(lock);
    return added;
}

/* ---- Reading ---- */

/* Removes and returns the best of the rows that promise a better fit than the query has, if any. */
static struct entry *take_best_row(json_t *rows, const struct query *query)
{
    struct query trial = *query;
    trial.best = NULL;
    size_t best = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct entry *row = read_row(json_array_get(rows, i), &query->request);
        if (row && query_offer(&trial, row))
            best = i;
    }
    if (trial.best)
        json_array_remove(rows, best);
    return trial.best;
}

static struct entry *fetch_entry(struct remote *remote, const struct entry *row)
{
    struct value_name name = value_name("entry", &row->key);
    AUTO_BLOB packed = {0};
    get_value(remote, name, &packed);
    AUTO_ENTRY *entry = entry_unpack(packed.data, packed.size);
    if (entry && digest_equals(&entry->key, &row->key) && is_shareable(remote, entry)) {
        entry->compile_ms =
            row->compile_ms > 0 && row->compile_ms <= INT32_MAX ? row->compile_ms : 0;
        return entry_ref(entry);
    }
    if (packed.data)
        refuse(remote, name, "it is not the entry of that key");
    return NULL;
}

void remote_search(struct remote *remote, struct query *query)
{
    json_auto_t *rows = read_index(remote, index_name(&query->request, query->target));
    bool found = false;
    for (struct entry *row; !found && (row = take_best_row(rows, query));) {
        struct entry *entry = fetch_entry(remote, row);
        found = entry && query_offer(query, entry);
        entry_unref(row);
    }
    remote->counters.hits += found;
}

bool remote_system_facts(struct remote *remote, const struct digest *system,
                         struct string_map *facts)
{
    struct value_name name = value_name("system", system);
    AUTO_BLOB packed = {0};
    get_value(remote, name, &packed);
    bool found = blob_unpack_facts(packed.data, packed.size, system, facts);
    if (packed.data && !found)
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
    json_t *refusals; /* Only a delivery has these. */
};

static int64_t bytes_in_memory(const struct entry *entry)
{
    return (int64_t)entry_code(entry).size + BYTES_BESIDE_CODE;
}

/* Others hold the entry, so a copy is redacted. The blob is empty if none can be read back. */
static struct blob pack_redacted(const struct entry *entry)
{
    AUTO_BLOB whole = entry_pack(entry);
    AUTO_ENTRY *copy = entry_unpack(whole.data, whole.size);
    if (!copy)
        return (struct blob){0};
    entry_redact(copy, false);
    return entry_pack(copy);
}

/* The index is written last, so that whoever finds a row also finds the values that it names. */
static bool write_entry(const struct queued_upload *upload, struct kiln_error *error)
{
    struct remote *remote = upload->remote;
    const struct entry *entry = upload->entry;
    bool written =
        put_value(remote, value_name("system", &entry->system),
                  blob_pack_facts(&upload->system_facts), error) &&
        put_value(remote, value_name("entry", &entry->key), pack_redacted(entry), error) &&
        add_to_index(remote, entry, error);
    remote->counters.writes += written;
    remote->counters.lost_writes += !written;
    return written;
}

static void run_upload(void *data)
{
    AUTO_FREE struct queued_upload *upload = data;
    struct remote *remote = upload->remote;
    if (upload->entry) {
        if (!upload->only_if_unlisted || !is_in_index(remote, upload->entry))
            write_entry(upload, &(struct kiln_error){0});
        remote->pending_bytes -= bytes_in_memory(upload->entry);
        remote->counters.pending_writes--;
    }
    lease_release(upload->lease);
    entry_unref(upload->entry);
    map_clear(&upload->system_facts);
}

/* Returns whether the upload's entry is to be written, and if so counts it as pending. */
static bool admit_upload(struct remote *remote, const struct upload *upload)
{
    if (!upload->entry || !upload->system_facts || remote->options->read_only ||
        !is_shareable(remote, upload->entry))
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
    bool admitted = admit_upload(remote, upload);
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

/* ---- Deliveries, which also run on the writer threads ---- */

void remote_forget_failures(struct remote *remote)
{
    pthread_mutex_lock(&remote->lock);
    remote->breakers[CIRCUIT_ALL].retry_ms = 0;
    remote->breakers[CIRCUIT_WRITES].retry_ms = 0;
    pthread_mutex_unlock(&remote->lock);
}

/* A row is not enough, because a server may evict any value, or accept one and not keep it. */
static bool gives_out(struct remote *remote, const struct entry *entry)
{
    AUTO_MAP facts = {0};
    AUTO_ENTRY *fetched = is_in_index(remote, entry) ? fetch_entry(remote, entry) : NULL;
    return fetched && remote_system_facts(remote, &entry->system, &facts);
}

static void note_refusal(const struct queued_upload *upload, const struct kiln_error *error)
{
    struct remote *remote = upload->remote;
    pthread_mutex_lock(&remote->lock);
    const char *cause = "it does not keep what it accepts; is it too small?";
    for (enum circuit circuit = 0; circuit <= CIRCUIT_WRITES; circuit++) {
        if (remote->breakers[circuit].retry_ms > 0)
            cause = remote->breakers[circuit].problem.message;
    }
    json_object_set_new(upload->refusals, digest_to_hex(&upload->entry->key).text,
                        text_to_json(*error->message ? error->message : cause));
    pthread_mutex_unlock(&remote->lock);
}

static void run_delivery(void *data)
{
    AUTO_FREE struct queued_upload *upload = data;
    struct remote *remote = upload->remote;
    struct kiln_error error = {0};
    bool is_there = gives_out(remote, upload->entry) ||
                    (write_entry(upload, &error) && gives_out(remote, upload->entry));
    if (!is_there)
        note_refusal(upload, &error);
    entry_unref(upload->entry);
    map_clear(&upload->system_facts);
}

void remote_deliver(struct remote *remote, struct entry *entry,
                    const struct string_map *system_facts, json_t *refusals)
{
    if (!is_shareable(remote, entry))
        return;
    struct queued_upload *queued = must_alloc(sizeof *queued);
    *queued = (struct queued_upload){remote, entry_ref(entry), .refusals = refusals};
    map_set_all(&queued->system_facts, system_facts);
    thread_pool_add(remote->writers, run_delivery, queued);
}
