#include "cache/remote/index.h"

#include "client/base/base.h"

enum { MAX_ROWS = 16 };

static struct value_name name_index(const struct digest *request, const struct target *target)
{
    json_auto_t *subject = json_pack("[o, s]", digest_to_json(request), target->arch->name);
    struct digest digest = digest_of_json(subject);
    return signed_store_name("index", &digest);
}

json_t *index_read(struct signed_store *store, const struct digest *request,
                   const struct target *target)
{
    struct value_name name = name_index(request, target);
    struct blob packed;
    if (!signed_store_get(store, name, &packed))
        return NULL;
    if (!packed.data)
        return json_array();
    json_auto_t *rows = blob_unpack_json(packed.data, packed.size);
    free(packed.data);
    if (json_is_array(rows) && json_array_size(rows) <= MAX_ROWS)
        return json_incref(rows);
    signed_store_refuse(store, name, "it is no index");
    return json_array();
}

static bool is_row_of(const json_t *row, const struct entry *entry)
{
    return text_equals(json_get_string(row, "key"), digest_to_hex(&entry->key).text);
}

bool index_lists(const json_t *rows, const struct entry *entry)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (is_row_of(json_array_get(rows, i), entry))
            return true;
    }
    return false;
}

static json_t *write_row(const struct entry *entry)
{
    return json_pack("{s:o, s:s, s:o, s:o, s:o, s:I, s:s*, s:I}", "key",
                     digest_to_json(&entry->key), "arch", entry->target.id, "toolchain",
                     digest_to_json(&entry->toolchain), "system", digest_to_json(&entry->system),
                     "files", codec_write(&map_codec, &entry->files), "code_object_version",
                     (json_int_t)entry->report.code_object_version, "failure",
                     entry_failure(entry) ? kiln_class_name(entry_failure(entry)) : NULL,
                     "compile_ms", (json_int_t)entry->compile_ms);
}

bool index_add(struct signed_store *store, const struct entry *entry)
{
    json_auto_t *rows = json_pack("[o]", write_row(entry));
    json_auto_t *earlier = index_read(store, &entry->request, &entry->target);
    for (size_t i = 0; i < json_array_size(earlier) && json_array_size(rows) < MAX_ROWS; i++) {
        if (!is_row_of(json_array_get(earlier, i), entry))
            json_array_append(rows, json_array_get(earlier, i));
    }
    return earlier && signed_store_put(store, name_index(&entry->request, &entry->target),
                                       blob_pack_json(rows));
}

struct entry *index_outline(const json_t *row, const struct digest *request)
{
    struct entry *outline = entry_new();
    int64_t compile_ms = json_get_integer(row, "compile_ms");
    outline->request = *request;
    outline->report.code_object_version = json_get_integer(row, "code_object_version");
    outline->report.reason.class = failure_class_find(json_get_string(row, "failure"));
    outline->compile_ms = compile_ms > 0 && compile_ms <= INT32_MAX ? compile_ms : 0;
    if (codec_read(&map_codec, json_object_get(row, "files"), &outline->files, NULL) &&
        target_parse(json_get_string(row, "arch"), &outline->target, NULL) &&
        digest_from_hex(json_get_string(row, "key"), &outline->key) &&
        digest_from_hex(json_get_string(row, "toolchain"), &outline->toolchain) &&
        digest_from_hex(json_get_string(row, "system"), &outline->system))
        return outline;
    entry_unref(outline);
    return NULL;
}
