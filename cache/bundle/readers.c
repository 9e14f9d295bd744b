#include "cache/bundle/readers.h"

#include "cache/bundle/bundle.h"
#include "client/base/paths.h"

static bool add(struct readers *readers, const char *path, bool is_bundle, struct sql *sql)
{
    if (sql)
        APPEND(readers->items, readers->count, (struct reader){must_copy(path), is_bundle, sql});
    return sql != NULL;
}

bool readers_add_store(struct readers *readers, const char *cache_folder, struct kiln_error *error)
{
    AUTO_FREE char *path = must_format("%s/" STORE_FILE, cache_folder);
    if (stamp_of_path(path).kind != STAMP_ABSENT)
        return add(readers, path, false, schema_open_for_reading(path, error));
    struct sql *empty = sql_open(":memory:", SQLITE_OPEN_READWRITE);
    schema_create_tables(empty);
    return add(readers, path, false, empty);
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
    *readers = (struct readers){0};
}

static struct sql *find_store(const struct readers *readers)
{
    return readers->count > 0 && !readers->items[0].is_bundle ? readers->items[0].sql : NULL;
}

/* The keys that start with one prefix lie between `first` and `last`. */
struct matches {
    struct digest first;
    struct digest last;
    struct strings *found; /* In hex. */
};

/* Makes a whole key of a prefix, by repeating one digit after it. */
static bool pad(const char *prefix, char digit, struct digest *key)
{
    char hex[DIGEST_HEX_LENGTH + 1] = "";
    size_t length = strlen(prefix);
    if (length == 0 || length > DIGEST_HEX_LENGTH)
        return false;
    memset(mempcpy(hex, prefix, length), digit, DIGEST_HEX_LENGTH - length);
    return digest_from_hex(hex, key);
}

static void match_rows(struct sql *sql, const char *query, const struct matches *matches)
{
    sqlite3_stmt *rows = sql_query(sql, query, "dd", &matches->first, &matches->last);
    while (sql_next(sql, rows)) {
        struct digest key = sql_column_digest(rows, 0);
        if (fingerprint_is_known(&key))
            strings_add_unique(matches->found, digest_to_hex(&key).text);
    }
}

static void match_all(const struct readers *readers, const struct block_list *blocks,
                      const struct matches *matches)
{
    for (size_t i = 0; blocks && i < blocks->count; i++) {
        const struct digest *key = &blocks->items[i].fingerprints.of[FINGERPRINT_KEY];
        if (memcmp(key, &matches->first, sizeof *key) >= 0 &&
            memcmp(key, &matches->last, sizeof *key) <= 0)
            strings_add_unique(matches->found, digest_to_hex(key).text);
    }
    for (size_t i = 0; i < readers->count; i++)
        match_rows(readers->items[i].sql,
                   "SELECT key FROM entries WHERE key BETWEEN ? AND ? AND kind != 'probe' LIMIT 4",
                   matches);
    if (matches->found->count == 0 && find_store(readers))
        match_rows(find_store(readers),
                   "SELECT key FROM tombstones WHERE key BETWEEN ? AND ? LIMIT 4", matches);
}

static bool check_all(const struct readers *readers, struct kiln_error *error)
{
    bool well = true;
    for (size_t i = 0; i < readers->count; i++)
        well = sql_check(readers->items[i].sql, error) && well;
    return well;
}

bool readers_resolve(const struct readers *readers, const struct block_list *blocks,
                     const char *prefix, struct digest *key, struct kiln_error *error)
{
    AUTO_STRINGS found = {0};
    struct matches matches = {.found = &found};
    if (!pad(prefix, '0', &matches.first) || !pad(prefix, 'f', &matches.last))
        return error_set(error, KILN_BAD_SPEC,
                         "'%.80s' is not a key: expected hexadecimal digits, as 'kiln ls' shows",
                         prefix);
    match_all(readers, blocks, &matches);
    if (!check_all(readers, error) && found.count == 0)
        return false;
    int shown = (int)strlen(prefix) + 11;
    if (found.count > 1)
        return error_set(error, KILN_BAD_SPEC,
                         "several keys start with '%s', such as %.*s and %.*s; give more digits",
                         prefix, shown, found.items[0], shown, found.items[1]);
    return digest_from_hex(strings_get(&found, 0), key) ||
           error_set(error, KILN_BAD_SPEC, "no key starts with '%s'; see 'kiln ls'", prefix);
}

void readers_explain_absence(const struct readers *readers, const struct digest *key,
                             struct kiln_error *error)
{
    struct digest_hex hex = digest_to_hex(key);
    struct tombstone tombstone = readers_get_tombstone(readers, key);
    error_set(error, KILN_BAD_SPEC, "%.12s was %s", hex.text,
              tombstone.entry ? removal_phrases[tombstone.cause] : "not found");
    entry_unref(tombstone.entry);
    for (size_t i = 0; i < readers->count; i++) {
        const struct reader *reader = &readers->items[i];
        if (!reader->is_bundle && store_awaits_system_facts(reader->sql, key))
            error_set(error, KILN_IO_ERROR,
                      "%s: the entry %.12s lost its list of system headers when the store was "
                      "damaged; request the kernel again to restore it",
                      reader->path, hex.text);
        else if (store_has(reader->sql, key))
            error_set(error, KILN_IO_ERROR, "%s: the entry %.12s is damaged; see 'kiln fsck'",
                      reader->path, hex.text);
    }
    check_all(readers, error);
}

const struct reader *readers_load(const struct readers *readers, const struct digest *key,
                                  struct entry_copy *copy, struct kiln_error *error)
{
    for (size_t i = 0; i < readers->count; i++) {
        if (entry_copy_load(copy, readers->items[i].sql, key) &&
            entry_is_trusted(copy->entry, &readers->secret))
            return &readers->items[i];
    }
    readers_explain_absence(readers, key, error);
    return NULL;
}

struct tombstone readers_get_tombstone(const struct readers *readers, const struct digest *key)
{
    struct sql *store = find_store(readers);
    return store ? store_get_tombstone(store, key) : (struct tombstone){0};
}
