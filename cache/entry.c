#include "cache/entry.h"

#include "cache/keys/facts.h"
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"

#include "cache/keys/contents.h"
#include <string.h>

struct entry *entry_new(void)
{
    struct entry *entry = must_alloc(sizeof *entry);
    atomic_init(&entry->references, 1);
    return entry;
}

struct entry *entry_ref(struct entry *entry)
{
    atomic_fetch_add(&entry->references, 1);
    return entry;
}

void entry_unref(struct entry *entry)
{
    if (!entry || atomic_fetch_sub(&entry->references, 1) > 1)
        return;
    json_decref(entry->inputs);
    json_decref(entry->files);
    json_decref(entry->labels);
    json_decref(entry->report);
    free(entry->code.data);
    free(entry);
}

void entry_seal(struct entry *entry)
{
    json_auto_t *fields = json_object();
    json_object_set_new(fields, "request", digest_to_json(&entry->request));
    json_object_set_new(fields, "arch", json_string(entry->target.id));
    json_object_set_new(fields, "toolchain", digest_to_json(&entry->toolchain));
    json_object_set_new(fields, "system", digest_to_json(&entry->system));
    json_object_set_new(fields, "files", facts_files_only(entry->files));
    json_object_set_new(fields, "code_object_version",
                        json_integer(json_get_integer(entry->report, "code_object_version")));
    entry->key = digest_of_json(fields);

    const json_t *reason = json_object_get(entry->report, "reason");
    entry->failure = failure_class_find(json_get_string(reason, "class"));
}

bool entry_is_pch(const struct entry *entry)
{
    return text_equals(json_get_string(entry->labels, "kind"), "pch");
}

bool entry_has_its_file(const struct entry *pch, const char *folder)
{
    if (!folder)
        return false;
    AUTO_FREE char *path = must_format("%s/%s.pch", folder, digest_to_hex(&pch->key).text);
    struct contents contents = contents_of_path(path);
    return contents.stamp.kind == STAMP_FILE && text_equals(digest_to_hex(&contents.digest).text,
                                                            json_get_string(pch->report, "digest"));
}

static void write_setting(FILE *stream, const char *name, const json_t *value)
{
    AUTO_FREE char *literal = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
    fprintf(stream, "%s%s=%s", ftell(stream) > 0 ? " " : "", name,
            literal ? literal : json_string_value(value));
}

char *entry_settings(const struct entry *entry)
{
    json_t *params = json_object_get(entry->labels, "params");
    /* A packed entry has its members in order, and must read the same as a fresh one. */
    AUTO_FREE char *text =
        json_dumps(params ? params : json_object_get(entry->inputs, "defines"), JSON_SORT_KEYS);
    json_auto_t *sorted = text ? json_loads(text, 0, NULL) : NULL;
    char *settings = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&settings, &size));
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (sorted, name, value)
        write_setting(stream, name, value);
    fclose(stream);
    return must(settings);
}

/* The packed bytes are a JSON record, a NUL, and the code. */
struct blob entry_pack(const struct entry *entry)
{
    json_auto_t *record = json_pack(
        "{s:O, s:s, s:o, s:O, s:o, s:O, s:O}", "inputs", entry->inputs, "arch", entry->target.id,
        "toolchain", digest_to_json(&entry->toolchain), "files", entry->files, "system",
        digest_to_json(&entry->system), "labels", entry->labels, "report", entry->report);
    char *text = must(json_dumps(record, JSON_COMPACT | JSON_SORT_KEYS));
    size_t record_size = strlen(text) + 1;
    AUTO_FREE char *bytes = must_resize(text, record_size + entry->code.size, 1);
    if (entry->code.size > 0)
        memcpy(bytes + record_size, entry->code.data, entry->code.size);
    return blob_pack(bytes, record_size + entry->code.size);
}

static bool read_record(struct entry *entry, const json_t *record)
{
    entry->inputs = json_incref(json_object_get(record, "inputs"));
    entry->files = json_incref(json_object_get(record, "files"));
    entry->labels = json_incref(json_object_get(record, "labels"));
    entry->report = json_incref(json_object_get(record, "report"));
    const char *arch = json_get_string(record, "arch");
    return json_is_object(entry->inputs) && json_is_object(entry->files) &&
           json_is_object(entry->labels) && json_is_object(entry->report) && arch &&
           target_parse(arch, &entry->target, NULL) &&
           digest_from_hex(json_get_string(record, "toolchain"), &entry->toolchain) &&
           digest_from_hex(json_get_string(record, "system"), &entry->system);
}

struct entry *entry_unpack(const void *packed, size_t size)
{
    struct blob unpacked = blob_unpack(packed, size);
    AUTO_FREE char *bytes = unpacked.data;
    size_t record_size = bytes ? strlen(bytes) + 1 : SIZE_MAX;
    if (record_size > unpacked.size)
        return NULL;
    json_auto_t *record = json_loads(bytes, 0, NULL);
    struct entry *entry = entry_new();
    if (!read_record(entry, record)) {
        entry_unref(entry);
        return NULL;
    }
    entry->code.size = unpacked.size - record_size;
    entry->code.data = must_copy_bytes(bytes + record_size, entry->code.size);
    /* Derived, never read: whatever index led here, the entry is only what it holds. */
    entry->request = digest_of_json(entry->inputs);
    entry_seal(entry);
    return entry;
}

bool query_offer(struct query *query, struct entry *entry)
{
    bool relevant = !query_is_settled(query) && digest_equals(&entry->request, &query->request) &&
                    target_serves(&entry->target, query->target);
    enum fit fit = relevant ? query->judge(entry, query->context) : FIT_NONE;
    if (fit <= query->best_fit) {
        entry_unref(entry);
        return false;
    }
    entry_unref(query->best);
    query->best = entry;
    query->best_fit = fit;
    return true;
}

bool query_is_settled(const struct query *query)
{
    return query->best_fit == FIT_GOOD;
}
