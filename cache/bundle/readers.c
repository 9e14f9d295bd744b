#include "cache/bundle/readers.h"

#include "cache/bundle/bundle.h"
#include "cache/store/schema.h"
#include "client/base/base.h"
#include "client/base/paths.h"
#include "client/base/stamp.h"

#include <strings.h>

enum { MAX_NAMED_KEYS = 4 };

static bool add(struct readers *readers, const char *path, bool is_bundle, struct sql *sql)
{
    if (!sql)
        return false;
    readers->items = must_resize(readers->items, readers->count + 1, sizeof *readers->items);
    readers->items[readers->count++] = (struct reader){must_copy(path), is_bundle, sql};
    return true;
}

bool readers_add_store(struct readers *readers, const char *cache_folder, struct kiln_error *error)
{
    AUTO_FREE char *path = must_format("%s/" STORE_FILE, cache_folder);
    return stamp_of_path(path).kind == STAMP_ABSENT ||
           add(readers, path, false, schema_open_for_reading(path, error));
}

bool readers_add_bundle(struct readers *readers, const char *path, struct kiln_error *error)
{
    return add(readers, path, true, bundle_open(path, error));
}

void readers_add_served_bundles(struct readers *readers, const struct strings *bundles)
{
    STRINGS_FOR_EACH (path, bundles)
        readers_add_bundle(readers, path, NULL);
    AUTO_FREE char *references = paths_installed(BUNDLE_OF_REFERENCES);
    if (references)
        readers_add_bundle(readers, references, NULL);
}

void readers_clear(struct readers *readers)
{
    for (size_t i = 0; i < readers->count; i++) {
        sql_close(readers->items[i].sql);
        free(readers->items[i].path);
    }
    free(readers->items);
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

static void match_all(const struct readers *readers, const json_t *blocks, const char *prefix,
                      struct matches *matches)
{
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const char *key = json_get_string(json_array_get(blocks, i), "key");
        if (strncasecmp(key, prefix, strlen(prefix)) == 0)
            json_object_set_new(matches->found, key, json_true());
    }
    for (size_t i = 0; i < readers->count; i++)
        match_rows(readers->items[i].sql,
                   "SELECT key FROM entries WHERE key BETWEEN ? AND ? LIMIT ?", matches);
    for (size_t i = 0; i < readers->count && json_object_size(matches->found) == 0; i++) {
        if (!readers->items[i].is_bundle)
            match_rows(readers->items[i].sql,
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

static bool check_all(const struct readers *readers, struct kiln_error *error)
{
    bool well = true;
    for (size_t i = 0; i < readers->count; i++)
        well = sql_check(readers->items[i].sql, error) && well;
    return well;
}

bool readers_resolve(const struct readers *readers, const json_t *blocks, const char *prefix,
                     struct digest *key, struct kiln_error *error)
{
    json_auto_t *found = json_object();
    struct matches matches = {.found = found};
    if (!pad(prefix, '0', &matches.first) || !pad(prefix, 'f', &matches.last))
        return error_set(error, KILN_BAD_SPEC,
                         "'%.80s' is not a key: expected hexadecimal digits, as 'kiln ls' shows",
                         prefix);
    match_all(readers, blocks, prefix, &matches);
    if (!check_all(readers, error) && json_object_size(found) == 0)
        return false;
    if (json_object_size(found) > 1)
        return refuse_several(prefix, found, error);
    return digest_from_hex(json_object_iter_key(json_object_iter(found)), key) ||
           error_set(error, KILN_BAD_SPEC, "no key starts with '%s'; see 'kiln ls'", prefix);
}

void readers_explain_absence(const struct readers *readers, const struct digest *key,
                             struct kiln_error *error)
{
    struct digest_hex hex = digest_to_hex(key);
    struct tombstone tombstone = readers_get_tombstone(readers, key);
    error_set(error, KILN_BAD_SPEC, "%.12s was %s", hex.text,
              tombstone.entry ? departure_phrase(tombstone.departure) : "not found");
    entry_unref(tombstone.entry);
    for (size_t i = 0; i < readers->count; i++) {
        const struct reader *reader = &readers->items[i];
        if (sql_run(reader->sql, "SELECT 1 FROM entries WHERE key = ?", "d", key))
            error_set(error, KILN_IO_ERROR, "%s: the entry %.12s is damaged; see 'kiln fsck'",
                      reader->path, hex.text);
    }
    check_all(readers, error);
}

const struct reader *readers_load(const struct readers *readers, const struct digest *key,
                                  struct entry_copy *copy, struct kiln_error *error)
{
    for (size_t i = 0; i < readers->count; i++) {
        if (entry_copy_load(copy, readers->items[i].sql, key))
            return &readers->items[i];
    }
    readers_explain_absence(readers, key, error);
    return NULL;
}

struct tombstone readers_get_tombstone(const struct readers *readers, const struct digest *key)
{
    for (size_t i = 0; i < readers->count; i++) {
        if (!readers->items[i].is_bundle)
            return tombstones_get(readers->items[i].sql, key);
    }
    return (struct tombstone){0};
}
