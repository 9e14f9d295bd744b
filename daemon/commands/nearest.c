#include "daemon/commands/nearest.h"

#include "client/base/base.h"
#include "daemon/commands/contrast.h"

#include <limits.h>

enum { MAX_SYSTEM_HEADERS_NAMED = 3 };

struct search {
    const struct miss *miss;
    const struct reader *reader; /* The one in hand. */

    /* The best so far. */
    int weight;
    struct entry *entry;
    const struct reader *home;
    json_t *differences;
    bool is_damaged; /* One that was filed under this very request cannot be read. */
};

static bool has_same_source(const json_t *a, const json_t *b)
{
    const json_t *in_a = json_object_get(json_object_get(a, "headers"), json_get_string(a, "name"));
    const json_t *in_b = json_object_get(json_object_get(b, "headers"), json_get_string(b, "name"));
    return json_equal(in_a ? in_a : json_object_get(a, "source"),
                      in_b ? in_b : json_object_get(b, "source"));
}

static bool is_related(const struct entry *entry, const struct request_key *key)
{
    return digest_equals(&entry->request, &key->digest) ||
           (text_equals(entry->labels.family, key->unit->family) &&
            (text_equals(entry->labels.name, key->unit->name) ||
             has_same_source(entry->inputs, key->inputs)));
}

/* Returns whether the entry is now the best. Of two as near, the earlier stays. */
static bool consider(struct search *search, struct entry *entry)
{
    json_auto_t *differences = json_array();
    if (!is_related(entry, search->miss->key))
        return false;
    contrast_request(differences, entry, search->miss);
    if (differences_weigh(differences) < search->weight)
        contrast_files(differences, "header", &entry->files, &search->miss->key->roots);
    if (differences_weigh(differences) >= search->weight)
        return false;
    entry_unref(search->entry);
    json_decref(search->differences);
    search->weight = differences_weigh(differences);
    search->entry = entry_ref(entry);
    search->home = search->reader;
    search->differences = json_incref(differences);
    return true;
}

static void consider_entry(struct search *search, const struct digest *key)
{
    struct entry *entry = store_get(search->reader->sql, key);
    if (entry)
        consider(search, entry);
    else if (sql_run(search->reader->sql, "SELECT 1 FROM entries WHERE key = ? AND request = ?",
                     "dd", key, &search->miss->key->digest))
        search->is_damaged = true;
    entry_unref(entry);
}

static void consider_tombstone(struct search *search, const struct digest *key)
{
    struct tombstone tombstone = tombstones_get(search->reader->sql, key);
    if (tombstone.entry && consider(search, tombstone.entry)) {
        json_t *departure =
            differences_add(search->differences, departure_name(tombstone.departure), NULL, NULL,
                            NULL, "it was %s", departure_phrase(tombstone.departure));
        json_object_set_new(departure, "departed_ms", json_integer(tombstone.departed_ms));
        search->home = NULL;
    }
    entry_unref(tombstone.entry);
}

/* From the likeliest to the least. A round is left out once nothing in it could be nearer. */
static const struct round {
    const char *query;
    const char *types; /* It takes as many as it needs of: request, source's name, target. */
    void (*consider)(struct search *search, const struct digest *key);
    int least_weight;
} rounds[] = {
    {"SELECT key FROM entries WHERE request = ?1 ORDER BY arch = ?3 DESC, used_ms DESC LIMIT 256",
     "dtt", consider_entry, 0},
    {"SELECT key FROM tombstones WHERE request = ?1 ORDER BY id DESC LIMIT 256", "d",
     consider_tombstone, 0},
    {"SELECT key FROM entries WHERE name = ?2 AND request != ?1 AND kind = 'kernel'"
     " ORDER BY arch = ?3 DESC, used_ms DESC LIMIT 2048",
     "dtt", consider_entry, 1},
    {"SELECT key FROM entries WHERE name != ?2 AND kind = 'kernel' AND family IS NULL"
     " ORDER BY used_ms DESC LIMIT 256",
     "dt", consider_entry, 5},
};

static void play(struct search *search, const struct round *round)
{
    const struct request_key *key = search->miss->key;
    sqlite3_stmt *rows = sql_query(search->reader->sql, round->query, round->types, &key->digest,
                                   key->unit->name, key->unit->target.id);
    for (struct digest found;
         search->weight > round->least_weight && sql_next(search->reader->sql, rows);) {
        if (sql_column_digest(rows, 0, &found))
            round->consider(search, &found);
    }
    sqlite3_reset(rows);
    sql_check(search->reader->sql, NULL);
}

/* There are hundreds, so they are read for the nearest entry alone, and an upgrade changes most. */
static void add_system_headers(struct search *search)
{
    const struct miss *miss = search->miss;
    if (!search->home || !miss->lookup.may_compile)
        return;
    struct digest toolchain = toolchain_digest(miss->toolchain);
    AUTO_MAP facts = {0};
    if (digest_equals(&toolchain, &search->entry->toolchain))
        store_get_system_facts(search->home->sql, &search->entry->system, &facts);
    json_auto_t *changes = json_array();
    contrast_files(changes, "system_header", &facts, &toolchain_layout(miss->toolchain)->roots);
    for (size_t i = 0, named = 0; i < json_array_size(changes); i++) {
        json_t *change = json_array_get(changes, i);
        bool is_excused =
            search->home->is_bundle && json_is_null(json_object_get(change, "requested"));
        if (!is_excused && named++ < MAX_SYSTEM_HEADERS_NAMED)
            json_array_append(search->differences, change);
    }
}

static json_t *describe_entry(const struct search *search)
{
    const struct entry *entry = search->entry;
    const struct reader *home = search->home;
    AUTO_FREE char *settings = entry_settings(entry);
    return json_pack("{s:o, s:s, s:s?, s:s?, s:s?, s:s, s:o?}", "key", digest_to_json(&entry->key),
                     "arch", entry->target.id, "name", entry->labels.name, "template",
                     entry->labels.family, "variant", entry->labels.variant, "settings", settings,
                     "bundle", home && home->is_bundle ? text_to_json(home->path) : NULL);
}

void nearest_describe(const struct readers *readers, const struct miss *miss, json_t *fields)
{
    struct search search = {miss, .weight = INT_MAX, .differences = json_array()};
    for (size_t i = 0; i < COUNT_OF(rounds) * readers->count; i++) {
        search.reader = &readers->items[i % readers->count];
        play(&search, &rounds[i / readers->count]);
    }
    add_system_headers(&search);
    if (miss->key->mentions_clock)
        differences_add(
            search.differences, "uncacheable", NULL, NULL, NULL,
            "it holds __TIME__, __DATE__ or __TIMESTAMP__, and is never cached if it uses one");
    if (search.is_damaged || (search.entry && json_array_size(search.differences) == 0))
        differences_add(search.differences, "damaged", NULL, NULL, NULL,
                        "an entry for this request cannot be read; see 'kiln fsck'");
    json_object_set_new(fields, "nearest", search.entry ? describe_entry(&search) : json_null());
    json_object_set_new(fields, "differences", search.differences);
    entry_unref(search.entry);
}
