#include "cache/bundle/shelves.h"

#include "cache/bundle/bundle.h"
#include "cache/store/schema.h"
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/stamp.h"
#include "client/error.h"
#include "client/paths.h"

#include <string.h>
#include <strings.h>

enum {
    MAX_NAMED_KEYS = 4
};

static bool add(struct shelves *shelves, const char *path, bool is_bundle, struct sql *sql)
{
    if (!sql)
        return false;
    shelves->items = must_resize(shelves->items, shelves->count + 1, sizeof *shelves->items);
    shelves->items[shelves->count++] = (struct shelf){must_copy(path), is_bundle, sql};
    return true;
}

bool shelves_add_store(struct shelves *shelves, const char *cache_folder, struct kiln_error *error)
{
    AUTO_FREE char *path = must_format("%s/" STORE_FILE, cache_folder);
    return stamp_of_path(path).kind == STAMP_ABSENT ||
           add(shelves, path, false, schema_open_for_looking(path, error));
}

bool shelves_add_bundle(struct shelves *shelves, const char *path, struct kiln_error *error)
{
    return add(shelves, path, true, bundle_open(path, error));
}

void shelves_add_layers(struct shelves *shelves, const json_t *hello)
{
    const json_t *bundles = json_object_get(hello, "bundles");
    for (size_t i = 0; i < json_array_size(bundles); i++)
        shelves_add_bundle(shelves, json_string_value(json_array_get(bundles, i)), NULL);
    AUTO_FREE char *references = paths_installed(BUNDLE_OF_REFERENCES);
    if (references)
        shelves_add_bundle(shelves, references, NULL);
}

void shelves_clear(struct shelves *shelves)
{
    for (size_t i = 0; i < shelves->count; i++) {
        sql_close(shelves->items[i].sql);
        free(shelves->items[i].path);
    }
    free(shelves->items);
}

/* The keys that start with one prefix. */
struct matches {
    struct digest first;
    struct digest last;
    json_t *found; /* Each is a member's name. */
};

static bool pad(const char *prefix, char digit, struct digest *key)
{
    char hex[DIGEST_HEX_LENGTH + 1] = "";
    size_t length = strlen(prefix);
    if (length == 0 || length > DIGEST_HEX_LENGTH)
        return false;
    memset(mempcpy(hex, prefix, length), digit, DIGEST_HEX_LENGTH - length);
    return digest_from_hex(hex, key);
}

static void match_rows(struct sql *sql, const char *query, struct matches *matches)
{
    sqlite3_stmt *rows =
        sql_query(sql, query, "ddi", &matches->first, &matches->last, (int64_t)MAX_NAMED_KEYS);
    for (struct digest key; sql_next(sql, rows);) {
        if (sql_column_digest(rows, 0, &key))
            json_object_set_new(matches->found, digest_to_hex(&key).text, json_true());
    }
}

static void match_all(const struct shelves *shelves, const json_t *blocks, const char *prefix,
                      struct matches *matches)
{
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const char *key = json_get_string(json_array_get(blocks, i), "key");
        if (strncasecmp(key, prefix, strlen(prefix)) == 0)
            json_object_set_new(matches->found, key, json_true());
    }
    for (size_t i = 0; i < shelves->count; i++)
        match_rows(shelves->items[i].sql,
                   "SELECT key FROM entries WHERE key BETWEEN ? AND ? LIMIT ?", matches);
    for (size_t i = 0; i < shelves->count && json_object_size(matches->found) == 0; i++) {
        if (!shelves->items[i].is_bundle)
            match_rows(shelves->items[i].sql,
                       "SELECT key FROM tombstones WHERE key BETWEEN ? AND ? LIMIT ?", matches);
    }
}

static bool refuse_several(const char *prefix, json_t *found, struct kiln_error *error)
{
    int shown = (int)strlen(prefix) + 11;
    void *first = json_object_iter(found);
    return error_set(error, KILN_BAD_SPEC,
                     "several keys start with '%s', such as %.*s and %.*s; give more digits",
                     prefix, shown, json_object_iter_key(first), shown,
                     json_object_iter_key(json_object_iter_next(found, first)));
}

static bool check_all(const struct shelves *shelves, struct kiln_error *error)
{
    bool well = true;
    for (size_t i = 0; i < shelves->count; i++)
        well = sql_check(shelves->items[i].sql, error) && well;
    return well;
}

bool shelves_resolve(const struct shelves *shelves, const json_t *blocks, const char *prefix,
                     struct digest *key, struct kiln_error *error)
{
    json_auto_t *found = json_object();
    struct matches matches = {.found = found};
    if (!pad(prefix, '0', &matches.first) || !pad(prefix, 'f', &matches.last))
        return error_set(error, KILN_BAD_SPEC,
                         "'%.80s' is not a key: expected hexadecimal digits, as 'kiln ls' shows",
                         prefix);
    match_all(shelves, blocks, prefix, &matches);
    if (!check_all(shelves, error) && json_object_size(found) == 0)
        return false;
    if (json_object_size(found) > 1)
        return refuse_several(prefix, found, error);
    return digest_from_hex(json_object_iter_key(json_object_iter(found)), key) ||
           error_set(error, KILN_BAD_SPEC, "no key starts with '%s'; see 'kiln ls'", prefix);
}

void shelves_explain_absence(const struct shelves *shelves, const struct digest *key,
                             struct kiln_error *error)
{
    struct digest_hex hex = digest_to_hex(key);
    struct tombstone tombstone = shelves_get_tombstone(shelves, key);
    error_set(error, KILN_BAD_SPEC, "%.12s was %s", hex.text,
              tombstone.entry ? departure_phrase(tombstone.departure) : "not found");
    entry_unref(tombstone.entry);
    for (size_t i = 0; i < shelves->count; i++) {
        const struct shelf *shelf = &shelves->items[i];
        if (sql_run(shelf->sql, "SELECT 1 FROM entries WHERE key = ?", "d", key))
            error_set(error, KILN_IO_ERROR, "%s: the entry %.12s is damaged; see 'kiln fsck'",
                      shelf->path, hex.text);
    }
    check_all(shelves, error);
}

const struct shelf *shelves_load(const struct shelves *shelves, const struct digest *key,
                                 struct parcel *parcel, struct kiln_error *error)
{
    for (size_t i = 0; i < shelves->count; i++) {
        if (parcel_load(parcel, shelves->items[i].sql, key))
            return &shelves->items[i];
    }
    shelves_explain_absence(shelves, key, error);
    return NULL;
}

struct tombstone shelves_get_tombstone(const struct shelves *shelves, const struct digest *key)
{
    for (size_t i = 0; i < shelves->count; i++) {
        if (!shelves->items[i].is_bundle)
            return tombstones_get(shelves->items[i].sql, key);
    }
    return (struct tombstone){0};
}
