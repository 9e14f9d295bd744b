#include "tools/kiln/inspect/entry_json.h"

#include "arch/occupancy.h"
#include "cache/block/blocks.h"
#include "cache/keys/facts.h"
#include "cache/store/listing.h"
#include "client/base/base.h"

static json_t *describe_spec(const struct entry *entry)
{
    const struct entry_labels *labels = &entry->labels;
    if (labels->family)
        return json_pack("{s:s, s:s, s:s*, s:O*}", "arch", entry->target.id, "template",
                         labels->family, "variant", labels->variant, "params", labels->params);
    bool is_on_disk = json_object_get(entry->inputs, "source");
    json_t *spec =
        json_pack("{s:s, s:s*, s:s*}", "arch", entry->target.id, is_on_disk ? "file" : "name",
                  labels->name, "dialect", entry->report.dialect);
    static const char *const fields[] = {"defines", "options", "names"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set(spec, fields[i], json_object_get(entry->inputs, fields[i]));
    if (json_get_integer(entry->inputs, "cuda_arch"))
        json_object_set(spec, "cuda_arch", json_object_get(entry->inputs, "cuda_arch"));
    return spec;
}

static json_t *describe_kernels(const struct entry *entry)
{
    const struct kernel_list *kernels = &entry->report.kernels;
    json_t *described = codec_write(&kernel_list_codec, kernels);
    for (size_t i = 0; i < kernels->count; i++) {
        json_t *occupancy = occupancy_describe(entry->target.arch, &kernels->items[i]);
        json_object_set_new(json_array_get(described, i), "occupancy",
                            occupancy ? occupancy : json_null());
    }
    return described;
}

static void add_headers(json_t *headers, const char *origin, const struct string_map *facts)
{
    MAP_FOR_EACH (fact, facts) {
        if (fact_is_file(fact->value))
            json_array_append_new(headers, json_pack("{s:s, s:s, s:s}", "path", fact->key, "origin",
                                                     origin, "digest", fact->value));
    }
}

static json_t *describe_headers(const struct entry_copy *copy)
{
    const struct entry *entry = copy->entry;
    AUTO_MAP given = {0};
    codec_read(&map_codec, json_object_get(entry->inputs, "headers"), &given, NULL);
    if (entry->labels.name)
        map_remove(&given, entry->labels.name);
    json_t *headers = json_array();
    add_headers(headers, "disk", &entry->files);
    add_headers(headers, entry->labels.family ? "template" : "spec", &given);
    add_headers(headers, "system", &copy->system_facts);
    return headers;
}

static void add_history(json_t *entry_json, struct sql *sql, const struct digest *key)
{
    sqlite3_stmt *row = sql_query(
        sql, "SELECT bytes, compile_ms, created_ms, used_ms, hits FROM entries WHERE key = ?", "d",
        key);
    while (sql_next(sql, row)) {
        for (int i = 0; i < sqlite3_column_count(row); i++)
            json_object_set_new(entry_json, sqlite3_column_name(row, i),
                                json_integer(sqlite3_column_int64(row, i)));
    }
}

static json_t *describe_head(const struct entry *entry, const json_t *block)
{
    enum listing_status status = entry_failure(entry) ? LISTING_FAILED : LISTING_OK;
    const struct entry_labels *labels = &entry->labels;
    AUTO_FREE char *settings = entry_settings(entry);
    return json_pack("{s:o, s:s, s:s, s:o?, s:O?, s:s?, s:s?, s:s?, s:s, s:s?, s:o}", "key",
                     digest_to_json(&entry->key), "arch", entry->target.id, "status",
                     listing_status_names[block ? LISTING_BLOCKED : status], "reason",
                     entry_failure(entry) ? codec_write(&reason_codec, &entry->report.reason)
                                          : NULL,
                     "block", block, "name", labels->name, "template", labels->family, "variant",
                     labels->variant, "settings", settings, "toolchain", labels->toolchain,
                     "toolchain_digest", digest_to_json(&entry->toolchain));
}

json_t *entry_json_new(const struct entry_copy *copy, const struct reader *reader,
                       const json_t *blocks)
{
    const struct entry *entry = copy->entry;
    struct fingerprints fingerprints = fingerprints_of_entry(entry);
    json_t *entry_json = describe_head(entry, blocks_find(blocks, &fingerprints));
    int64_t version = entry->report.code_object_version;
    add_history(entry_json, reader->sql, &entry->key);
    json_object_update_new(
        entry_json,
        json_pack("{s:o?, s:I, s:o?, s:o, s:o, s:o, s:s?, s:o?}", "bundle",
                  reader->is_bundle ? text_to_json(reader->path) : NULL, "object_bytes",
                  (json_int_t)entry_code(entry).size, "code_object_version",
                  version ? json_integer(version) : NULL, "spec", describe_spec(entry), "kernels",
                  describe_kernels(entry), "headers", describe_headers(copy), "log",
                  entry->report.log, "source", copy->source ? text_to_json(copy->source) : NULL));
    return entry_json;
}
