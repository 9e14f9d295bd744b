#include "cache/remote/index.h"

#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"

enum {
    MAX_ROWS = 16
};

static struct value_name name_index(const struct digest *request, const struct target *target)
{
    json_auto_t *subject = json_pack("[o, s]", digest_to_json(request), target->arch->name);
    struct digest digest = digest_of_json(subject);
    return vault_name("index", &digest);
}

json_t *index_read(struct vault *vault, const struct digest *request, const struct target *target)
{
    struct value_name name = name_index(request, target);
    struct blob packed;
    if (!vault_get(vault, name, &packed))
        return NULL;
    if (!packed.data)
        return json_array();
    json_auto_t *rows = blob_unpack_json(packed.data, packed.size);
    free(packed.data);
    if (json_is_array(rows) && json_array_size(rows) <= MAX_ROWS)
        return json_incref(rows);
    vault_refuse(vault, name, "it is no index");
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
    return json_pack("{s:o, s:s, s:o, s:o, s:O, s:I, s:s*, s:I}", "key",
                     digest_to_json(&entry->key), "arch", entry->target.id, "toolchain",
                     digest_to_json(&entry->toolchain), "system", digest_to_json(&entry->system),
                     "files", entry->files, "code_object_version",
                     (json_int_t)json_get_integer(entry->report, "code_object_version"), "failure",
                     entry->failure ? kiln_class_name(entry->failure) : NULL, "compile_ms",
                     (json_int_t)entry->compile_ms);
}

bool index_add(struct vault *vault, const struct entry *entry)
{
    json_auto_t *rows = json_pack("[o]", write_row(entry));
    json_auto_t *earlier = index_read(vault, &entry->request, &entry->target);
    for (size_t i = 0; i < json_array_size(earlier) && json_array_size(rows) < MAX_ROWS; i++) {
        if (!is_row_of(json_array_get(earlier, i), entry))
            json_array_append(rows, json_array_get(earlier, i));
    }
    return earlier &&
           vault_put(vault, name_index(&entry->request, &entry->target), blob_pack_json(rows));
}

struct entry *index_outline(const json_t *row, const struct digest *request)
{
    struct entry *outline = entry_new();
    int64_t compile_ms = json_get_integer(row, "compile_ms");
    outline->request = *request;
    outline->files = json_incref(json_object_get(row, "files"));
    outline->report =
        json_pack("{s:O*}", "code_object_version", json_object_get(row, "code_object_version"));
    outline->failure = failure_class_find(json_get_string(row, "failure"));
    outline->compile_ms = compile_ms > 0 && compile_ms <= INT32_MAX ? compile_ms : 0;
    if (json_is_object(outline->files) &&
        target_parse(json_get_string(row, "arch"), &outline->target, NULL) &&
        digest_from_hex(json_get_string(row, "key"), &outline->key) &&
        digest_from_hex(json_get_string(row, "toolchain"), &outline->toolchain) &&
        digest_from_hex(json_get_string(row, "system"), &outline->system))
        return outline;
    entry_unref(outline);
    return NULL;
}
