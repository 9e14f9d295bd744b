#include "cache/entry/entry.h"

#include "cache/keys/facts.h"

const char *const entry_kind_names[] = {
    [ENTRY_KERNEL] = "kernel", [ENTRY_PCH] = "pch", [ENTRY_PROBE] = "probe", NULL};
static const struct codec kind_codec = ENUM_CODEC(entry_kind_names);

#define PART struct entry_part
static const struct codec part_codec =
    STRUCT_CODEC(PART, MEMBER(PART, name), MEMBER(PART, size), OPTIONAL(PART, file_digest));
static const struct codec parts_codec = LIST_CODEC(&part_codec);

#define LABEL(NAME) OPTIONAL(struct entry_labels, NAME)
static const struct codec labels_codec =
    STRUCT_CODEC(struct entry_labels, LABEL(name), LABEL(family), LABEL(variant), LABEL(toolchain),
                 LABEL(params), LABEL(manifest), LABEL(fetched_with));

#define ENTRY struct entry
static const struct codec entry_codec =
    STRUCT_CODEC(ENTRY, MEMBER_AS(ENTRY, kind, &kind_codec), MEMBER(ENTRY, inputs),
                 MEMBER_AS(ENTRY, toolchain, &digest_codec), MEMBER(ENTRY, files),
                 MEMBER_AS(ENTRY, system, &digest_codec), MEMBER_AS(ENTRY, labels, &labels_codec),
                 MEMBER_AS(ENTRY, report, &report_codec), MEMBER_AS(ENTRY, parts, &parts_codec));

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
    for (size_t i = 0; i < entry->parts.count; i++)
        free(entry->parts.items[i].data);
    codec_clear(&entry_codec, entry);
    free(entry);
}

void entry_unref_variable(struct entry **entry)
{
    entry_unref(*entry);
}

struct entry_part *entry_add_part(struct entry *entry, const char *name, struct blob bytes)
{
    struct entry_part part = {must_copy(name), (int64_t)bytes.size, .data = bytes.data};
    return APPEND(entry->parts.items, entry->parts.count, part);
}

void entry_seal(struct entry *entry)
{
    entry->request = digest_of_json(entry->inputs);
    json_t *files = json_object();
    MAP_FOR_EACH (fact, &entry->files) {
        if (fact_is_in_key(fact))
            json_object_set_new(files, fact->key, json_string(fact->value));
    }
    json_auto_t *fields =
        json_pack("{s:o, s:s, s:o, s:o, s:o, s:I}", "request", digest_to_json(&entry->request),
                  "arch", entry->target.id, "toolchain", digest_to_json(&entry->toolchain),
                  "system", digest_to_json(&entry->system), "files", files, "code_object_version",
                  (json_int_t)entry->report.code_object_version);
    entry->key = digest_of_json(fields);
}

enum kiln_class entry_failure(const struct entry *entry)
{
    return entry->report.reason.class;
}

bool entry_is_trusted(const struct entry *entry, const struct secret_id *secret)
{
    const char *fetched_with = entry->labels.fetched_with;
    return !*secret->text || !fetched_with || text_equals(fetched_with, secret->text);
}

struct blob entry_code(const struct entry *entry)
{
    for (size_t i = 0; i < entry->parts.count; i++) {
        const struct entry_part *part = &entry->parts.items[i];
        if (part->data && text_equals(part->name, ENTRY_PART_CODE))
            return (struct blob){part->data, (size_t)part->size};
    }
    return (struct blob){0};
}

char *entry_part_path(const char *folder, const struct digest *key, const char *name)
{
    return must_format("%s/%s.%s", folder, digest_to_hex(key).text, name);
}

bool entry_has_its_files(const struct entry *entry, const char *folder)
{
    for (size_t i = 0; i < entry->parts.count; i++) {
        const struct entry_part *part = &entry->parts.items[i];
        if (!part->file_digest)
            continue;
        AUTO_FREE char *path = folder ? entry_part_path(folder, &entry->key, part->name) : NULL;
        struct contents contents = path ? contents_of_path(path) : (struct contents){0};
        if (contents.stamp.kind != STAMP_FILE || !fact_holds(part->file_digest, &contents))
            return false;
    }
    return true;
}

char *entry_settings(const struct entry *entry)
{
    json_t *params = entry->labels.params;
    AUTO_MAP sorted = {0};
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (params ? params : json_object_get(entry->inputs, "defines"), name, value) {
        AUTO_FREE char *literal = json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS);
        map_set(&sorted, name, json_is_string(value) ? json_string_value(value) : literal);
    }
    map_sort(&sorted);
    struct buffer settings = {0};
    MAP_FOR_EACH (pair, &sorted)
        buffer_printf(&settings, "%s%s=%s", settings.size > 0 ? " " : "", pair->key, pair->value);
    return buffer_finish(&settings);
}

/* The packed bytes are a JSON record, a NUL, and then each part that has no file of its own. */
struct blob entry_pack(const struct entry *entry)
{
    json_auto_t *record = codec_write(&entry_codec, entry);
    json_object_set_new(record, "arch", json_string(entry->target.id));
    AUTO_FREE char *text = must(json_dumps(record, JSON_COMPACT | JSON_SORT_KEYS));
    struct buffer bytes = {0};
    buffer_add(&bytes, text, strlen(text) + 1);
    for (size_t i = 0; i < entry->parts.count; i++) {
        const struct entry_part *part = &entry->parts.items[i];
        buffer_add(&bytes, part->data, part->data ? (size_t)part->size : 0);
    }
    AUTO_FREE char *whole = bytes.text;
    return blob_pack(whole, bytes.size);
}

/* Format 1 had its kind among the labels, and no list of parts: its code followed the record. */
static void upgrade_record(json_t *record, size_t code_size)
{
    json_object_set(record, "kind", json_object_get(json_object_get(record, "labels"), "kind"));
    json_t *file_digest = json_object_get(json_object_get(record, "report"), "digest");
    json_t *parts = json_array();
    if (file_digest || code_size > 0)
        json_array_append_new(parts, json_pack("{s:s, s:I, s:O*}", "name",
                                               file_digest ? "pch" : ENTRY_PART_CODE, "size",
                                               (json_int_t)code_size, "file_digest", file_digest));
    json_object_set_new(record, "parts", parts);
}

/* Gives each part its share of the bytes. Fails unless they add up. */
static bool read_parts(struct entry *entry, const char *bytes, size_t size)
{
    for (size_t i = 0; i < entry->parts.count; i++) {
        struct entry_part *part = &entry->parts.items[i];
        if (part->file_digest)
            continue;
        if ((uint64_t)part->size > size)
            return false;
        part->data = must_copy_bytes(bytes, (size_t)part->size);
        bytes += part->size;
        size -= (size_t)part->size;
    }
    return size == 0;
}

/* The codec skips a field that is absent, and an entry without `files` would serve any request. */
static bool has_all_fields(const json_t *record)
{
    for (const struct member *member = entry_codec.members; member->name; member++) {
        const json_t *field = json_object_get(record, member->name);
        if (!field || json_is_null(field))
            return false;
    }
    return json_is_object(json_object_get(record, "inputs"));
}

struct entry *entry_unpack(const void *packed, size_t size)
{
    AUTO_BLOB unpacked = blob_unpack(packed, size);
    const char *bytes = unpacked.data;
    size_t record_size = bytes ? strlen(bytes) + 1 : SIZE_MAX;
    if (record_size > unpacked.size)
        return NULL;
    json_auto_t *record = json_loads(bytes, 0, NULL);
    if (!json_object_get(record, "parts"))
        upgrade_record(record, unpacked.size - record_size);

    AUTO_ENTRY *entry = entry_new();
    if (!has_all_fields(record) || !codec_read(&entry_codec, record, entry, NULL) ||
        !target_parse(json_get_string(record, "arch"), &entry->target, NULL) ||
        !read_parts(entry, bytes + record_size, unpacked.size - record_size))
        return NULL;
    /* The key is derived and never read, so no index can pass one entry off as another. */
    entry_seal(entry);
    return entry_ref(entry);
}

bool query_concerns(const struct query *query, const struct entry *entry)
{
    return digest_equals(&entry->request, &query->request) &&
           target_serves(&entry->target, query->target);
}

bool query_offer(struct query *query, struct entry *entry)
{
    bool relevant = !query_is_settled(query) && query_concerns(query, entry);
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
