#include "tools/kiln/inspect/portrait.h"

#include "arch/occupancy.h"
#include "cache/block/blocks.h"
#include "cache/store/listing.h"
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"

static json_t *describe_spec(const struct entry *entry)
{
    const json_t *labels = entry->labels;
    json_t *spec = json_pack("{s:s}", "arch", entry->target.id);
    if (json_object_get(labels, "family")) {
        json_object_set(spec, "template", json_object_get(labels, "family"));
        json_object_set(spec, "variant", json_object_get(labels, "variant"));
        json_object_set(spec, "params", json_object_get(labels, "params"));
        return spec;
    }
    bool is_on_disk = json_object_get(entry->inputs, "source");
    json_object_set(spec, is_on_disk ? "file" : "name", json_object_get(labels, "name"));
    static const char *const fields[] = {"defines", "options", "names"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set(spec, fields[i], json_object_get(entry->inputs, fields[i]));
    json_object_set(spec, "dialect", json_object_get(entry->report, "dialect"));
    if (json_get_integer(entry->inputs, "cuda_arch"))
        json_object_set(spec, "cuda_arch", json_object_get(entry->inputs, "cuda_arch"));
    return spec;
}

static json_t *describe_kernels(const struct entry *entry)
{
    const json_t *kernels = json_object_get(entry->report, "kernels");
    json_t *described = json_array();
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        json_t *kernel = json_copy(json_array_get(kernels, i));
        json_t *occupancy = occupancy_describe(entry->target.arch, kernel);
        json_object_set_new(kernel, "occupancy", occupancy ? occupancy : json_null());
        json_array_append_new(described, kernel);
    }
    return described;
}

static void add_headers(json_t *headers, const char *origin, json_t *facts)
{
    const char *place = NULL;
    json_t *fact = NULL;
    json_object_foreach (facts, place, fact) {
        if (json_string_length(fact) == DIGEST_HEX_LENGTH)
            json_array_append_new(headers, json_pack("{s:s, s:s, s:O}", "path", place, "origin",
                                                     origin, "digest", fact));
    }
}

static json_t *describe_headers(const struct parcel *parcel)
{
    const struct entry *entry = parcel->entry;
    json_auto_t *given = json_copy(json_object_get(entry->inputs, "headers"));
    json_object_del(given, json_get_string(entry->inputs, "name"));
    json_t *headers = json_array();
    add_headers(headers, "disk", entry->files);
    add_headers(headers, json_object_get(entry->labels, "family") ? "template" : "spec", given);
    add_headers(headers, "system",
                json_object_get(parcel->known_facts, digest_to_hex(&entry->system).text));
    return headers;
}

static void add_history(json_t *portrait, struct sql *sql, const struct digest *key)
{
    sqlite3_stmt *row = sql_query(
        sql, "SELECT bytes, compile_ms, created_ms, used_ms, hits FROM entries WHERE key = ?", "d",
        key);
    while (sql_next(sql, row)) {
        for (int i = 0; i < sqlite3_column_count(row); i++)
            json_object_set_new(portrait, sqlite3_column_name(row, i),
                                json_integer(sqlite3_column_int64(row, i)));
    }
}

static json_t *describe_head(const struct entry *entry, const json_t *block)
{
    enum listing_status status = entry->failure ? LISTING_FAILED : LISTING_OK;
    const json_t *labels = entry->labels;
    AUTO_FREE char *settings = entry_settings(entry);
    return json_pack("{s:o, s:s, s:s, s:O?, s:O?, s:s?, s:s?, s:s?, s:s, s:s?, s:o}", "key",
                     digest_to_json(&entry->key), "arch", entry->target.id, "status",
                     listing_status_names[block ? LISTING_BLOCKED : status], "reason",
                     json_object_get(entry->report, "reason"), "block", block, "name",
                     json_get_string(labels, "name"), "template", json_get_string(labels, "family"),
                     "variant", json_get_string(labels, "variant"), "settings", settings,
                     "toolchain", json_get_string(labels, "toolchain"), "toolchain_digest",
                     digest_to_json(&entry->toolchain));
}

json_t *portrait_new(const struct parcel *parcel, const struct shelf *shelf, const json_t *blocks)
{
    const struct entry *entry = parcel->entry;
    struct marks marks = marks_of_entry(entry);
    json_t *portrait = describe_head(entry, blocks_find(blocks, &marks));
    add_history(portrait, shelf->sql, &entry->key);
    json_object_update_new(
        portrait, json_pack("{s:o?, s:I, s:O?, s:o, s:o, s:o, s:s?, s:o?}", "bundle",
                            shelf->is_bundle ? text_to_json(shelf->path) : NULL, "object_bytes",
                            (json_int_t)entry->code.size, "code_object_version",
                            json_object_get(entry->report, "code_object_version"), "spec",
                            describe_spec(entry), "kernels", describe_kernels(entry), "headers",
                            describe_headers(parcel), "log", json_get_string(entry->report, "log"),
                            "source", parcel->source ? text_to_json(parcel->source) : NULL));
    return portrait;
}
